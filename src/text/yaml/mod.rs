//! Rewrites YAML as JSON with every value on its original line, so that one decoder and one locator serve both.

mod tree;
mod writer;

pub(crate) use self::tree::{Keys, SyntaxError, convert};
pub(crate) use self::writer::Document;

/// Every document of `yaml` that is not empty. A broken one does not hide those after it.
pub(crate) fn documents(yaml: &str) -> Vec<Result<Document, SyntaxError>> {
    split(yaml)
        .into_iter()
        .filter_map(|(lines_before, text)| convert(text, lines_before, Keys::Unique).transpose())
        .collect()
}

/// The text of each document, with the number of lines before it.
///
/// YAML allows its markers nowhere else at the start of a line. A second `apiVersion` there is no YAML at all, but is
/// what `kubectl get -o yaml >> file` leaves.
pub(crate) fn split(yaml: &str) -> Vec<(usize, &str)> {
    let mut parts = Vec::new();
    let (mut start, mut start_line, mut offset) = (0, 0, 0);
    let (mut has_content, mut has_version, mut has_ended) = (false, false, false);
    for (number, line) in yaml.split_inclusive('\n').enumerate() {
        let is_version = line.starts_with("apiVersion:");
        if has_ended || (is_marker(line, "---") && has_content) || (is_version && has_version) {
            parts.push((start_line, &yaml[start..offset]));
            (start, start_line, has_content, has_version) = (offset, number, false, false);
        }
        has_content = has_content || !line.trim().is_empty() && !line.starts_with(['%', '#']);
        (has_version, has_ended) = (has_version || is_version, is_marker(line, "..."));
        offset += line.len();
    }
    parts.push((start_line, &yaml[start..]));
    parts
}

fn is_marker(line: &str, marker: &str) -> bool {
    line.strip_prefix(marker).is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_their_lines() {
        let yaml = "# note\na: 1\n---\n---\n\nb:\n  - x: no\n\n    y: True\n  - &z 2\nc: *z\n";
        let converted: Vec<_> =
            documents(yaml).into_iter().flatten().map(|document| (document.line, document.json)).collect();
        let second = "{\"b\":[\n{\"x\":\"no\",\n\n\"y\":true},\n2],\n\"c\":2}";
        assert_eq!(converted, [(2, "{\"a\":1}".to_owned()), (6, second.to_owned())]);
    }

    #[test]
    fn a_broken_document_spares_the_next() {
        let lines: Vec<_> = documents("a: 1\n---\nb: 1\n c: 2\n---\nd: 1\n")
            .into_iter()
            .map(|result| result.map(|document| document.line).map_err(|error| error.line))
            .collect();
        assert_eq!(lines, [Ok(1), Err(4), Ok(6)]);
    }
}
