//! Turns untrusted text into something safe to show, and small helpers for sentences.

use super::secrets::redacted;

/// Whether `c` could move a cursor, break a line or header, or reorder what a reader sees.
fn is_dangerous(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        // Neither XML nor YAML may hold these.
        || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` with dangerous characters escaped.
pub(crate) fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    text.chars().for_each(|c| if is_dangerous(c) { safe.extend(c.escape_default()) } else { safe.push(c) });
    safe
}

/// The same JSON value, with the dangerous characters that JSON allows in strings escaped too.
#[cfg(feature = "cli")]
pub(crate) fn printable_json(json: String) -> String {
    if json.bytes().all(|byte| byte < 0x7f) {
        return json;
    }
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if c > ' ' && is_dangerous(c) { safe += &format!("\\u{:04x}", u32::from(c)) } else { safe.push(c) }
    }
    safe
}

/// [`printable`] text without secrets, of at most `limit` bytes, ending in `...` when it was cut.
pub(crate) fn clipped(text: &str, limit: usize) -> String {
    let text = redacted(text);
    let mut safe = printable(&text[..text.ceil_char_boundary(limit + 1)]);
    if safe.len() > limit {
        safe.truncate(safe.floor_char_boundary(limit.saturating_sub(3)));
        safe.push_str("...");
    }
    safe
}

/// What stands between a pair of single or double quotes.
pub(crate) fn unquoted(text: &str) -> Option<&str> {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
}

/// `1 pod`, `2 pods`.
pub(crate) fn counted<N: std::fmt::Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == N::from(1) { "" } else { "s" })
}

/// The candidate that `word` is most likely a misspelling of.
pub(crate) fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        // Edit distance finds slips of the finger; shared letter pairs find left-out words.
        strsim::normalized_damerau_levenshtein(&word, &candidate) + strsim::sorensen_dice(&word, &candidate)
    };
    candidates.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_terminal_and_header_breakers_only() {
        assert_eq!(printable("a\n\u{1b}[31m\u{9b}\u{202e}é\"'"), "a\\n\\u{1b}[31m\\u{9b}\\u{202e}é\"'");
    }

    #[test]
    fn clips_on_character_boundaries() {
        assert_eq!(clipped("ééééé", 10), "ééééé");
        assert_eq!(clipped("éééééé", 10), "ééé...");
        assert_eq!(clipped("\n\n\n\n\n\n", 9), "\\n\\n\\n...");
    }

    #[test]
    fn finds_the_nearest_word() {
        assert_eq!(nearest("exceptions", ["mode", "rules", "exemptions"]), Some("exemptions"));
    }
}
