//! Converts YAML as tools print it, straight from the parser's events and without building a tree.
//!
//! Its functions give `None` for anything that needs more thought: an error, an alias, a merge, a tag, a repeated key or an
//! unusual number. The document then goes by way of `tree`, which runs the same parser.

use std::borrow::Cow;

use serde_saphyr::granit_parser::{Event, Parser, StrInput};

use super::writer::{Document, Writer};

/// Below the limit that `tree` enforces.
const MAX_DEPTH: usize = 60;

pub(super) fn convert(yaml: &str, lines_before: usize) -> Option<Document> {
    let mut parser = Parser::new_from_str(yaml);
    let mut events = parser.by_ref().map_while(Result::ok);
    let (root, span) =
        events.find(|(event, _)| !matches!(event, Event::StreamStart { .. } | Event::DocumentStart { .. }))?;
    if matches!(root, Event::Scalar { .. }) {
        return None;
    }
    let mut converter = Converter { parser, writer: Writer::new(span.start.line(), yaml.len()), keys: Vec::new() };
    converter.value(root, 0)?;
    match (converter.next()?, converter.next()?) {
        ((Event::DocumentEnd { .. }, _), (Event::StreamEnd { .. }, _)) => Some(converter.writer.finish(lines_before)),
        _ => None,
    }
}

struct Converter<'a> {
    parser: Parser<'a, StrInput<'a>>,
    writer: Writer,
    /// Of the mappings that are open, outermost first.
    keys: Vec<Cow<'a, str>>,
}

impl<'a> Converter<'a> {
    /// An event and its line.
    fn next(&mut self) -> Option<(Event<'a>, usize)> {
        let (event, span) = self.parser.next()?.ok()?;
        Some((event, span.start.line()))
    }

    fn value(&mut self, start: Event<'a>, depth: usize) -> Option<()> {
        match start {
            _ if depth > MAX_DEPTH => return None,
            Event::Scalar { value, style, tag: None, .. } if style.is_plain() => match resolve(&value)? {
                Plain::Text => self.writer.string(&value),
                Plain::Json(json) => self.writer.raw(json),
            },
            Event::Scalar { value, tag: None, .. } => self.writer.string(&value),
            Event::SequenceStart { tag: None, .. } => self.sequence(depth)?,
            Event::MappingStart { tag: None, .. } => self.mapping(depth)?,
            _ => return None,
        }
        Some(())
    }

    fn sequence(&mut self, depth: usize) -> Option<()> {
        self.writer.raw("[");
        loop {
            let (event, line) = self.next()?;
            if matches!(event, Event::SequenceEnd { .. }) {
                self.writer.raw("]");
                return Some(());
            }
            self.writer.begin_entry(line);
            self.value(event, depth + 1)?;
        }
    }

    fn mapping(&mut self, depth: usize) -> Option<()> {
        let first_key = self.keys.len();
        self.writer.raw("{");
        loop {
            let (key, line) = match self.next()? {
                (Event::MappingEnd { .. }, _) => break,
                (Event::Scalar { value, style, tag: None, .. }, line) if !style.is_plain() || is_text_key(&value) => {
                    (value, line)
                }
                _ => return None,
            };
            self.writer.key(&key, line);
            self.keys.push(key);
            let (event, _) = self.next()?;
            self.value(event, depth + 1)?;
        }
        self.writer.raw("}");
        let keys = &mut self.keys[first_key..];
        keys.sort_unstable();
        let are_distinct = keys.windows(2).all(|pair| pair[0] != pair[1]);
        self.keys.truncate(first_key);
        are_distinct.then_some(())
    }
}

/// What an unquoted scalar stands for.
enum Plain<'a> {
    Text,
    Json(&'a str),
}

fn is_text_key(key: &str) -> bool {
    key != "<<" && matches!(resolve(key), Some(Plain::Text))
}

fn resolve(scalar: &str) -> Option<Plain<'_>> {
    const SPECIAL: [&str; 9] = ["", "~", "null", "true", "false", ".inf", ".nan", "inf", "nan"];
    if matches!(scalar, "null" | "true" | "false") {
        return Some(Plain::Json(scalar));
    }
    let unsigned = scalar.trim_start_matches(['+', '-']);
    if SPECIAL.iter().any(|word| unsigned.eq_ignore_ascii_case(word)) {
        return None;
    }
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.' || first == '_') {
        return Some(Plain::Text);
    }
    // A number that JSON spells in the same way.
    if scalar.parse::<serde_json::Number>().is_ok_and(|number| number.to_string() == scalar && scalar.len() < 16) {
        return Some(Plain::Json(scalar));
    }
    // Addresses, uids and quantities start with a digit too.
    let has_radix = matches!(unsigned.as_bytes(), [b'0', b'x' | b'X' | b'o' | b'O' | b'b' | b'B', digits @ ..]
        if digits.iter().all(|digit| digit.is_ascii_hexdigit() || *digit == b'_'));
    if has_radix || unsigned.replace('_', "").parse::<f64>().is_ok() { None } else { Some(Plain::Text) }
}
