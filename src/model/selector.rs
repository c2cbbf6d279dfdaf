//! Label selectors, as kubectl's `-l` takes them.

use std::str::FromStr;

use super::header::Header;

#[derive(Clone, PartialEq, Eq, Hash, derive_more::Display)]
#[display("{text}")]
pub(crate) struct Selector {
    /// The selector as it was written, which is what the API server is sent.
    text: String,
    requirements: Vec<(String, Operator)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Operator {
    Exists,
    DoesNotExist,
    In(Vec<String>),
    NotIn(Vec<String>),
    GreaterThan(i64),
    LessThan(i64),
}

impl Selector {
    pub fn matches(&self, header: &Header) -> bool {
        self.requirements.iter().all(|(key, operator)| {
            let label = header.label(key);
            let is_among = |values: &[String]| values.iter().any(|value| Some(value.as_str()) == label);
            let number = || label?.parse::<i64>().ok();
            match operator {
                Operator::Exists => label.is_some(),
                Operator::DoesNotExist => label.is_none(),
                Operator::In(values) => is_among(values),
                Operator::NotIn(values) => !is_among(values),
                Operator::GreaterThan(bound) => number().is_some_and(|number| number > *bound),
                Operator::LessThan(bound) => number().is_some_and(|number| number < *bound),
            }
        })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut is_in_set = false;
        let terms = text.split(|character| {
            is_in_set = (is_in_set || character == '(') && character != ')';
            character == ',' && !is_in_set
        });
        let parse = |term: &str| {
            requirement(term.trim())
                .ok_or_else(|| format!("{term:?} is not a term like app=web, !tier or env in (a,b)"))
        };
        Ok(Self { text: text.to_owned(), requirements: terms.map(parse).collect::<Result<_, _>>()? })
    }
}

/// Follows `parseRequirement` in k8s.io/apimachinery, pkg/labels/selector.go.
fn requirement(term: &str) -> Option<(String, Operator)> {
    let is_in_word = |character: char| character.is_ascii_alphanumeric() || "-_./".contains(character);
    let word = |text: &str| text.trim().chars().all(is_in_word).then(|| text.trim().to_owned());
    let set =
        |text: &str| text.trim().strip_prefix('(')?.strip_suffix(')')?.split(',').map(word).collect::<Option<Vec<_>>>();
    if let Some(key) = term.strip_prefix('!') {
        return Some((word(key).filter(|key| !key.is_empty())?, Operator::DoesNotExist));
    }
    let (key, rest) = term.split_at(term.find(|character| !is_in_word(character)).unwrap_or(term.len()));
    let rest = rest.trim_start();
    let symbol = ["", "==", "=", "!=", ">", "<", "in", "notin"].into_iter().filter(|symbol| rest.starts_with(symbol));
    let (symbol, operand) = rest.split_at(symbol.map(str::len).max()?);
    let operator = match symbol {
        "=" | "==" => Operator::In(vec![word(operand)?]),
        "!=" => Operator::NotIn(vec![word(operand)?]),
        ">" => Operator::GreaterThan(operand.trim().parse().ok()?),
        "<" => Operator::LessThan(operand.trim().parse().ok()?),
        "in" => Operator::In(set(operand)?),
        "notin" => Operator::NotIn(set(operand)?),
        _ => operand.is_empty().then_some(Operator::Exists)?,
    };
    (!key.is_empty()).then(|| (key.to_owned(), operator))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::object::Object;

    #[test]
    fn it_selects_as_the_api_server_does() {
        let labels = serde_json::json!({"app": "web", "example.com/size": "3", "blank": ""});
        let pod = serde_json::json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"labels": labels}});
        let pod = Object::from_resource(&pod).unwrap();
        let matches = |text: &str| text.parse::<Selector>().map(|selector| selector.matches(pod.header())).ok();
        for text in
            ["app", "app == web,!tier", "app in (db, web),tier notin (a)", "tier!=a", "blank=", "example.com/size>2"]
        {
            assert_eq!(matches(text), Some(true), "{text}");
        }
        for text in ["tier", "app=web,tier=a", "app notin (web)", "app!=web", "tier=", "example.com/size<3", "app>0"] {
            assert_eq!(matches(text), Some(false), "{text}");
        }
        for text in ["", "app=web,", "=web", "app web", "app in web", "app=a=b", "!", "app>x"] {
            assert_eq!(matches(text), None, "{text}");
        }
    }
}
