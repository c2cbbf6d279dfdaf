//! Decides what is hidden from every output: the values of fields that are named like secrets, and secrets in free text.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

pub(crate) const HIDDEN: &str = "(hidden)";

/// Keys under which operators copy templates and the content of Secrets into a status.
const TEMPLATE_KEYS: [&str; 5] = ["envs", "data", "stringdata", "args", "command"];
/// Words that make a field secret wherever they stand in its name.
const SECRET_WORDS: [&str; 13] = [
    "secret",
    "password",
    "passwd",
    "passphrase",
    "token",
    "credential",
    "kubeconfig",
    "connectionstring",
    "authorization",
    "cookie",
    "userdata",
    "envvar",
    "environment",
];
/// Words that make a name secret only at its end, since they are also parts of harmless words.
const SECRET_ENDINGS: [&str; 9] = ["key", "keys", "keydata", "pass", "pwd", "auth", "creds", "dsn", "env"];
/// Names with such an ending that hold no secret.
const HARMLESS_ENDINGS: [&str; 3] = ["publickey", "topologykey", "bypass"];
/// The endings of the names whose values are hidden in free text. A bare `key` there usually names an entry of a map.
const ASSIGNED_SECRETS: [&str; 16] = [
    "secret",
    "password",
    "passwd",
    "passphrase",
    "pwd",
    "token",
    "credential",
    "credentials",
    "apikey",
    "accesskey",
    "accountkey",
    "secretkey",
    "privatekey",
    "keydata",
    "signature",
    "sig",
];
/// What follows these is a credential: an HTTP header's, a JSON web token's, or a PEM key's.
const CREDENTIAL_STARTS: [(&str, Extent); 4] = [
    ("Bearer ", Extent::LongWord),
    ("Basic ", Extent::LongWord),
    ("eyJ", Extent::LongWord),
    ("PRIVATE KEY-----", Extent::Rest),
];
/// A word this long, in a place where credentials stand, is no name and no word of a sentence.
const CREDENTIAL_BYTES: usize = 16;

#[derive(Clone, Copy)]
enum Extent {
    LongWord,
    Rest,
}

/// Whether `value`, which stands at `path`, must not be shown. A boolean, an empty text and a size give nothing away.
pub(crate) fn is_secret(path: &str, value: &Value) -> bool {
    let has_content = match value {
        Value::String(text) => !text.is_empty(),
        Value::Number(_) => true,
        Value::Null | Value::Bool(_) | Value::Array(_) | Value::Object(_) => false,
    };
    // A condition is meant to be read, even one called SecretSynced.
    has_content && !path.contains(".conditions[") && path.split(['.', '[', ']', '=']).any(is_secret_name)
}

fn is_secret_name(name: &str) -> bool {
    let name = letters(name);
    let ends_with_any = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    TEMPLATE_KEYS.contains(&name.as_str())
        || SECRET_WORDS.iter().any(|word| name.contains(word))
        || (ends_with_any(&SECRET_ENDINGS) && !ends_with_any(&HARMLESS_ENDINGS))
}

/// `apikey` for `apiKey`, `api_key` and `API-KEY2`.
fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphabetic).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// `text` with every secret that its shape gives away replaced by [`HIDDEN`]. Cut a text only afterwards, since half
/// of a secret has no such shape.
pub(crate) fn redacted(text: &str) -> Cow<'_, str> {
    let mut safe = String::new();
    let mut copied = 0;
    for (position, byte) in text.bytes().enumerate() {
        if position < copied {
            continue;
        }
        let secret = match byte {
            b'@' => url_password(text, copied..position),
            b'=' | b':' => assigned_secret(text, position),
            b'B' | b'e' | b'P' => credential(text, position),
            _ => None,
        };
        if let Some(secret) = secret {
            safe += &text[copied..secret.start];
            safe += HIDDEN;
            copied = secret.end;
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(safe + &text[copied..]) }
}

/// The lines of a log that are not blank, [`redacted`], with each private key as one hidden line.
#[cfg(feature = "cli")]
pub(crate) fn redacted_log(log: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut is_in_key = false;
    for line in log.lines().filter(|line| !line.trim().is_empty()) {
        if !is_in_key {
            lines.push(redacted(line).into_owned());
        }
        if line.contains("PRIVATE KEY-----") {
            is_in_key = !line.contains("-----END");
        }
    }
    lines
}

/// The password in `postgres://user:password@host` or `user:password@tcp(host)`, or the token in `https://token@host`.
/// `before` ends at the `@`.
fn url_password(text: &str, before: Range<usize>) -> Option<Range<usize>> {
    /// No password is longer, and a text of nothing but `@` must not cost its square.
    const REACH: usize = 512;
    let host = &text[before.end + 1..];
    let is_image_digest = ["sha1:", "sha256:", "sha512:"].iter().any(|algorithm| host.starts_with(algorithm));
    let host_name = first_word(host, REACH).split(['/', '?', ',']).next()?;
    // A password may hold an `@` itself, and then the last one ends it.
    if is_image_digest || host_name.contains('@') {
        return None;
    }
    let earliest = text.ceil_char_boundary(before.start.max(before.end.saturating_sub(REACH)));
    let word = text[earliest..before.end].rsplit(ends_word).next()?;
    let user_info = match word.rsplit_once("://") {
        Some((_, user_info)) => user_info,
        None if host.starts_with("tcp(") || host.starts_with("unix(") => word,
        None => return None,
    };
    let secret = match user_info.split_once(':') {
        Some((user, password)) => {
            let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
            (!user.contains('/') && !is_port).then_some(password)?
        }
        None => (user_info.len() >= CREDENTIAL_BYTES && !user_info.contains('/')).then_some(user_info)?,
    };
    (!secret.is_empty()).then(|| before.end - secret.len()..before.end)
}

/// The value in `password=value`, `"password": "value"` or Go's `Password:value`, or in a line of YAML.
fn assigned_secret(text: &str, separator: usize) -> Option<Range<usize>> {
    let is_in_name = |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '-');
    let up_to_name_end = text[..separator].trim_end_matches(['"', '\'', '\\']);
    let before_name = up_to_name_end.trim_end_matches(is_in_name);
    let name = letters(&up_to_name_end[before_name.len()..]);
    if !ASSIGNED_SECRETS.iter().any(|ending| name.ends_with(ending)) {
        return None;
    }
    let rest = &text[separator + 1..];
    let is_name_quoted = up_to_name_end.len() < separator;
    let starts_line = before_name.trim_end_matches(' ').ends_with('\n');
    let is_go_field = text[before_name.len()..].starts_with(char::is_uppercase);
    let value = if is_name_quoted || starts_line {
        rest.trim_start_matches(' ')
    } else if text[separator..].starts_with('=') || is_go_field {
        rest
    } else {
        // Other colons join the clauses of an error, an image with its tag, or the parts of a user name.
        return None;
    };
    let unescaped = value.trim_start_matches('\\');
    let (from_secret, secret) = match unescaped.chars().next()? {
        quote @ ('"' | '\'') => (&unescaped[1..], unescaped[1..].split(quote).next()?),
        // This is `secret "db-token": not found`.
        _ if is_name_quoted => return None,
        _ => (value, value.split(|character| ends_word(character) || matches!(character, '&' | ';')).next()?),
    };
    let is_condition = ["True", "False", "Unknown"].contains(&secret.trim_end_matches(['.', ',', ':', ')', ']']));
    let start = text.len() - from_secret.len();
    (!secret.is_empty() && !is_condition).then(|| start..start + secret.len())
}

/// The credential that follows one of [`CREDENTIAL_STARTS`] at `position`.
fn credential(text: &str, position: usize) -> Option<Range<usize>> {
    let (marker, extent) = CREDENTIAL_STARTS.into_iter().find(|(marker, _)| text[position..].starts_with(marker))?;
    let start = position + marker.len();
    let secret = match extent {
        Extent::LongWord => first_word(&text[start..], text.len()),
        Extent::Rest => &text[start..],
    };
    (secret.len() >= CREDENTIAL_BYTES).then(|| start..start + secret.len())
}

fn first_word(text: &str, max_bytes: usize) -> &str {
    text[..text.floor_char_boundary(max_bytes)].split(ends_word).next().unwrap_or_default()
}

fn ends_word(character: char) -> bool {
    character.is_whitespace() || character == '"'
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_is_secret_however_it_is_spelt() {
        let secret = "adminPassword api_key API-KEY passwd kubeconfig accessKey db.pass unsealKeys[0] basicAuth dsn \
                      env[name=A].value outputs[name=DB_PASSWORD].value tls.key connection_string";
        for name in secret.split_whitespace() {
            assert!(is_secret(&format!("status.{name}"), &json!("text")), "{name}");
        }
        for name in "phase publicKey author passed conditions[type=SecretSynced].reason".split_whitespace() {
            assert!(!is_secret(&format!("status.{name}"), &json!("text")), "{name}");
        }
        assert!(!is_secret("status.secretCreated", &json!(true)));
    }

    #[test]
    fn secrets_in_free_text_are_hidden() {
        for (text, expected) in [
            ("dial postgres://app:s3cret@db:5432/x failed", "dial postgres://app:(hidden)@db:5432/x failed"),
            ("redis://:p@ssw0rd@cache", "redis://:(hidden)@cache"),
            ("s3://id:ab/cd@bucket", "s3://id:(hidden)@bucket"),
            ("a://u:one@h,b://u:two@h", "a://u:(hidden)@h,b://u:(hidden)@h"),
            ("app:s3cret@tcp(db:3306)/x", "app:(hidden)@tcp(db:3306)/x"),
            ("https://ghp_0123456789abcdef@example.com/a.git", "https://(hidden)@example.com/a.git"),
            ("host=db password=s3cret user=app", "host=db password=(hidden) user=app"),
            ("Server=db;Pwd=s3cret;User=app", "Server=db;Pwd=(hidden);User=app"),
            ("https://h/b?X-Amz-Signature=abc&x=1", "https://h/b?X-Amz-Signature=(hidden)&x=1"),
            (r#"{"api_key": "a b", "n": 1}"#, r#"{"api_key": "(hidden)", "n": 1}"#),
            (r#"{\"token\":\"abc\"}"#, r#"{\"token\":\"(hidden)"}"#),
            ("{User:app Password:s3cret Host:db}", "{User:app Password:(hidden) Host:db}"),
            ("user:\n  client-key-data: abc\n", "user:\n  client-key-data: (hidden)\n"),
            ("Authorization: Bearer 0123456789abcdef", "Authorization: Bearer (hidden)"),
            ("-----BEGIN EC PRIVATE KEY-----\nMHcCAQEEIAAAAAAAAAAA", "-----BEGIN EC PRIVATE KEY-----(hidden)"),
        ] {
            assert_eq!(redacted(text), expected);
            assert_eq!(redacted(expected), expected);
        }
    }

    #[test]
    fn ordinary_messages_are_left_alone() {
        for text in [
            r#"cannot read secret: secret "db-token": not found"#,
            "couldn't find key password in Secret shop/db",
            "ValidToken=False, and BoundSecret=True",
            "system:serviceaccount:vault-token:operator cannot pull example.com/get-secret:1.2",
            "docker://nginx:1.2@sha256:0123456789abcdef",
            "ssh://git@example.com/a.git and https://example.com:8443/users/@me",
            "Basic authentication failed for admin@example.com",
        ] {
            assert_eq!(redacted(text), text);
        }
    }

    #[test]
    fn no_text_makes_it_panic() {
        let pieces =
            ["é", "@", "://", ":", "=", "\"", "\\", "'", " ", "\n", "/", "token", "Bearer ", "tcp(", "eyJ", "x"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let text: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let safe = redacted(&text);
            assert!(safe == text || safe.contains(HIDDEN), "{text:?} became {safe:?}");
        }
    }
}
