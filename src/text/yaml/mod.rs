//! Rewrites YAML as JSON with every value on its original line, so that one decoder and one locator serve both.

mod events;
mod tree;
mod writer;

pub(crate) use self::tree::{Keys, SyntaxError};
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

/// `None` for an empty document.
pub(crate) fn convert(yaml: &str, lines_before: usize, keys: Keys) -> Result<Option<Document>, SyntaxError> {
    match events::convert(yaml, lines_before) {
        Some(document) => Ok(Some(document)),
        None => tree::convert(yaml, lines_before, keys),
    }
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

    /// Whether the short way took the document. Where it does, it must agree with the long one.
    fn agrees(yaml: &str) -> bool {
        let Some(short) = events::convert(yaml, 3) else { return false };
        let long = tree::convert(yaml, 3, Keys::Unique).ok().flatten().map(|document| (document.line, document.json));
        assert_eq!(Some((short.line, short.json)), long, "{yaml}");
        true
    }

    #[test]
    fn what_kubectl_prints_takes_the_short_way() {
        let yaml = "- a: 10.0.0.1\n  b:\n  - 48eac206-6a07\n  - - -3\n    - 100m\n  c: {}\n  k:{\"x\":1}:\n    .: {}\n  \
                    d: |\n    one\n    \"two\"\n  e: null\n  f: 'true'\n  g: false\n  h: 0\n  i: --flag\n  j: 0.5\n- []\n";
        assert!(agrees(yaml));
    }

    #[test]
    fn both_ways_agree_on_random_documents() {
        const SCALARS: &str = "a|b|y|no|True|TRUE|tRue|false|null|Null|~||0|-0|007|12|-3|+4|1_000|0x1f|-0X1F|0o7|0b1|1.5|1.0|\
            1.50|.5|1e3|1e999|.inf|-.INF|.nan|nan|inf|Infinity|1.2.3|99999999999999999999|1:30|2025-06-10|<<|'<<'|=|\
            \"\\u0001\"|'1'|é|&x 1|*x|!!str 1|[]|{}|[1, a]|{a: 1, a: 2}|{1: a}|? a|a # b|>\n      text";
        let scalars: Vec<_> = SCALARS.split('|').collect();
        let (mut rng, mut compared) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..10_000 {
            let mut yaml = String::new();
            for _ in 0..rng.usize(1..4) {
                let [first, second] = [(); 2].map(|()| scalars[rng.usize(..scalars.len())]);
                yaml += &match rng.u8(..6) {
                    0 => format!("{first}: {second}\n"),
                    1 => format!("list:\n- {first}\n\n-\n  {second}\n"),
                    2 => format!("map:\n  {first}:\n    inner: {second}\n"),
                    3 => format!("- {first}\n"),
                    _ => format!("key{}: {first}\n", rng.u8(..9)),
                };
            }
            compared += usize::from(agrees(&yaml));
        }
        assert!(compared > 1000, "{compared}");
    }
}
