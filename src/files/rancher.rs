//! Undoes what Rancher's support-bundle-kit does to the objects that it saves.
//!
//! It rewrites the API server's JSON as text: `null` becomes `"null"` after a key of letters alone, and so does every
//! `""`. The second also hits a string that ends in an escaped quote.

use std::path::Path;

use memchr::memmem;

/// The folders of a bundle's objects.
pub(super) const OBJECT_FOLDERS: [&str; 2] = ["yamls/cluster", "yamls/namespaced"];
const STAND_IN: &str = "\"null\"";

/// Whether a file lies among the objects of a bundle.
pub(super) fn is_bundled(file: &Path) -> bool {
    let Ok(file) = std::path::absolute(file) else { return false };
    file.ancestors().any(|folder| OBJECT_FOLDERS.iter().any(|objects| folder.ends_with(objects)))
}

/// `json` is as YAML is converted to, with no space after a key. Values keep their lines.
pub(super) fn restore_empty_values(json: &str) -> String {
    let mut restored = String::with_capacity(json.len());
    let mut copied = 0;
    for at in memmem::find_iter(json.as_bytes(), STAND_IN) {
        restored += &json[copied..at];
        // The field may have been of any type, and null suits them all.
        restored += if ends_with_field_name(&json[..at]) { "null" } else { "\"\"" };
        copied = at + STAND_IN.len();
    }
    restored + &json[copied..]
}

fn ends_with_field_name(json: &str) -> bool {
    let Some(key) = json.strip_suffix("\":") else { return false };
    key.trim_end_matches(|letter: char| letter.is_ascii_alphabetic()).ends_with('"')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stand_in_becomes_what_its_place_allows() {
        let saved = r#"{"time":"null","a.io/b":"null","groups":["null"],"why":"no pod \"a\"null","is":"null now"}"#;
        let original = r#"{"time":null,"a.io/b":"","groups":[""],"why":"no pod \"a\"","is":"null now"}"#;
        assert_eq!(restore_empty_values(saved), original);
    }
}
