//! Puts new tokens into the text of a kubeconfig, and leaves every other byte: comments, order, style and unknown keys.

use std::fmt;
use std::ops::Range;

use kube::config::Kubeconfig;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_saphyr::Spanned;

use super::{ID_TOKEN, REFRESH_TOKEN, Settings, Tokens};

/// The OIDC settings of the first user with this name.
pub(super) fn settings_of(text: &str, user: &str) -> Option<Settings> {
    let named = Kubeconfig::from_yaml(text).ok()?.auth_infos.into_iter().find(|named| named.name == user)?;
    Some(Settings(named.auth_info?.auth_provider?.config))
}

/// `None` unless the new text reads back with these tokens and with nothing else changed.
pub(super) fn with_tokens(text: &str, user: &str, tokens: &Tokens) -> Option<String> {
    let edited = set(text, user, REFRESH_TOKEN, &tokens.refresh)?;
    let edited = set(&edited, user, ID_TOKEN, &tokens.id)?;
    (without_tokens(&edited)? == without_tokens(text)?).then_some(edited)
}

/// A value can be written in several styles, so each edit that may fit is tried until one reads back.
fn set(text: &str, user: &str, key: &str, value: &str) -> Option<String> {
    let entries = entries_of(text, user)?;
    // A JSON string is also a YAML string, in any place.
    let quoted = Value::from(value);
    let candidates = match entries.find(key) {
        Some(entry) => {
            let in_place = splice(text, bytes_of(&entry.value)?, &quoted.to_string())?;
            vec![in_place, splice(text, entry.after_key(text)?, &format!(": {quoted}"))?]
        }
        None => {
            let start = bytes_of(&entries.find(REFRESH_TOKEN)?.key)?.start;
            let indent = text.get(..start)?.rsplit('\n').next()?;
            let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
            let in_block = format!("{key}: {quoted}{line_end}{indent}");
            let in_braces = format!("\"{key}\": {quoted}, ");
            vec![splice(text, start..start, &in_block)?, splice(text, start..start, &in_braces)?]
        }
    };
    let reads_back = |edited: &String| {
        settings_of(edited, user).is_some_and(|settings| settings.0.get(key).is_some_and(|read| read == value))
    };
    candidates.into_iter().find(reads_back)
}

fn splice(text: &str, place: Range<usize>, insert: &str) -> Option<String> {
    Some([text.get(..place.start)?, insert, text.get(place.end..)?].concat())
}

/// What the documents say apart from tokens. Those of all users are left out, as YAML aliases let users share a login.
fn without_tokens(text: &str) -> Option<Vec<Value>> {
    let mut documents: Vec<Value> = serde_saphyr::from_multiple(text).ok()?;
    let users = documents.iter_mut().filter_map(|document| document.get_mut("users")?.as_array_mut()).flatten();
    for settings in users.filter_map(|user| user.pointer_mut("/user/auth-provider/config")?.as_object_mut()) {
        settings.remove(ID_TOKEN);
        settings.remove(REFRESH_TOKEN);
    }
    Some(documents)
}

fn entries_of(text: &str, user: &str) -> Option<Entries> {
    #[derive(Deserialize)]
    struct Document {
        users: Option<Vec<NamedUser>>,
    }
    #[derive(Deserialize)]
    struct NamedUser {
        name: String,
        user: Option<User>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "kebab-case")]
    struct User {
        auth_provider: Option<Provider>,
    }
    #[derive(Deserialize)]
    struct Provider {
        config: Option<Entries>,
    }
    let documents: Vec<Document> = serde_saphyr::from_multiple(text).ok()?;
    let mut users = documents.into_iter().filter_map(|document| document.users).flatten();
    users.find(|named| named.name == user)?.user?.auth_provider?.config
}

/// A provider's `config`, with the place of each key and value.
struct Entries(Vec<Entry>);

struct Entry {
    key: Spanned<String>,
    value: Spanned<String>,
}

impl Entries {
    fn find(&self, key: &str) -> Option<&Entry> {
        self.0.iter().find(|entry| entry.key.value == key)
    }
}

impl Entry {
    /// The colon and the value, with whatever is between them, such as the `>-` of a folded string.
    fn after_key(&self, text: &str) -> Option<Range<usize>> {
        let start = bytes_of(&self.key)?.end;
        let length = text.get(start..bytes_of(&self.value)?.end)?.trim_end().len();
        Some(start..start + length)
    }
}

fn bytes_of(scalar: &Spanned<String>) -> Option<Range<usize>> {
    let span = scalar.defined.span();
    let start = usize::try_from(span.byte_offset()?).ok()?;
    Some(start..start + usize::try_from(span.byte_len()?).ok()?)
}

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map of strings")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry()? {
            self.0.push(Entry { key, value });
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str) -> Option<String> {
        with_tokens(text, "jo", &Tokens { id: "I".to_owned(), refresh: "R".to_owned() })
    }

    /// A kubeconfig in which another user has the same tokens as `jo`, whose `config:` is followed by `settings`.
    fn kubeconfig(settings: &str) -> String {
        format!(
            "# Zoë's\nusers:\n- name: al\n  user: {{auth-provider: {{name: oidc, config: {{id-token: i, refresh-token: r}}}}}}\n\
             - name: jo\n  user:\n    auth-provider:\n      config:{}\n      name: oidc\nunknown: [1, no]\n",
            settings.replace('\n', "\n        ")
        )
    }

    #[test]
    fn only_the_tokens_change_in_any_style() {
        for (before, after) in [
            ("\nid-token: i\nrefresh-token: r # mine", "\nid-token: \"I\"\nrefresh-token: \"R\" # mine"),
            ("\nrefresh-token: 'r'  # é\nid-token: \"\"", "\nrefresh-token: \"R\"  # é\nid-token: \"I\""),
            ("\nid-token: >-\n  i\nrefresh-token: |-\n  r", "\nid-token: \"I\"\nrefresh-token: \"R\""),
            ("\nid-token:\n  i\nrefresh-token: r", "\nid-token:\n  \"I\"\nrefresh-token: \"R\""),
            ("\na: b\nrefresh-token: r", "\na: b\nid-token: \"I\"\nrefresh-token: \"R\""),
            (" {id-token: i, refresh-token: r}", " {id-token: \"I\", refresh-token: \"R\"}"),
            (" {refresh-token: r}", " {\"id-token\": \"I\", refresh-token: \"R\"}"),
            (" {\n\"refresh-token\": \"r\"\n}", " {\n\"id-token\": \"I\", \"refresh-token\": \"R\"\n}"),
        ] {
            for line_end in ["\n", "\r\n"] {
                let [before, after] = [before, after].map(|settings| kubeconfig(settings).replace('\n', line_end));
                assert_eq!(edited(&before), Some(after));
            }
        }
    }

    #[test]
    fn a_login_that_is_shared_by_an_alias_is_edited_where_it_is_written() {
        let shared = |settings: &str| {
            let login = format!("{{auth-provider: {{name: oidc, config: {{{settings}}}}}}}");
            format!("users:\n- {{name: al, user: &login {login}}}\n- {{name: jo, user: *login}}\n")
        };
        let after = shared("id-token: \"I\", refresh-token: \"R\"");
        assert_eq!(edited(&shared("id-token: i, refresh-token: r")), Some(after));
    }

    #[test]
    fn an_edit_that_would_change_another_value_is_refused() {
        assert_eq!(edited(&kubeconfig("\nrefresh-token: &token r\nclient-secret: *token")), None);
    }
}
