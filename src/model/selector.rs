//! Label selectors, as kubectl's `-l` takes them and as objects hold them.

use std::fmt;
use std::str::FromStr;

use serde_json::Value;

use super::header::Header;
use super::scalar::scalar_text;

/// The default one selects everything.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Selector {
    requirements: Vec<(String, Operator)>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Operator {
    Exists,
    DoesNotExist,
    In(Vec<String>),
    NotIn(Vec<String>),
    GreaterThan(i64),
    LessThan(i64),
}

impl Selector {
    pub fn of_labels(labels: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { requirements: labels.into_iter().map(|(key, value)| (key, Operator::In(vec![value]))).collect() }
    }

    /// Reads a LabelSelector, a map of labels, or a selector as text. `None` if it is none of these.
    pub fn from_value(value: &Value) -> Option<Self> {
        let Value::Object(fields) = value else { return value.as_str()?.parse().ok() };
        let is_label_selector = fields.keys().all(|key| key == "matchLabels" || key == "matchExpressions");
        let labels = if is_label_selector { &value["matchLabels"] } else { value };
        let mut selector = Self::default();
        for (key, label) in labels.as_object().into_iter().flatten() {
            if label.is_object() || label.is_array() {
                return None;
            }
            selector.requirements.push((key.clone(), Operator::In(vec![scalar_text(label)])));
        }
        for expression in value["matchExpressions"].as_array().into_iter().flatten() {
            let values = || expression["values"].as_array().into_iter().flatten().map(scalar_text).collect();
            let operator = match expression["operator"].as_str()? {
                "In" => Operator::In(values()),
                "NotIn" => Operator::NotIn(values()),
                "Exists" => Operator::Exists,
                "DoesNotExist" => Operator::DoesNotExist,
                _ => return None,
            };
            selector.requirements.push((expression["key"].as_str()?.to_owned(), operator));
        }
        Some(selector)
    }

    pub fn selects_everything(&self) -> bool {
        self.requirements.is_empty()
    }

    /// The labels that everything which it selects must bear.
    pub fn equalities(&self) -> impl Iterator<Item = (&str, &str)> {
        self.requirements.iter().filter_map(|(key, operator)| match operator {
            Operator::In(values) if values.len() == 1 => Some((key.as_str(), values[0].as_str())),
            _ => None,
        })
    }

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
        Ok(Self { requirements: terms.map(parse).collect::<Result<_, _>>()? })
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

/// As the API server takes it.
impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let term = |(key, operator): &(String, Operator)| match operator {
            Operator::Exists => key.clone(),
            Operator::DoesNotExist => format!("!{key}"),
            Operator::In(values) if values.len() == 1 => format!("{key}={}", values[0]),
            Operator::In(values) => format!("{key} in ({})", values.join(",")),
            Operator::NotIn(values) => format!("{key} notin ({})", values.join(",")),
            Operator::GreaterThan(bound) => format!("{key}>{bound}"),
            Operator::LessThan(bound) => format!("{key}<{bound}"),
        };
        f.write_str(&Vec::from_iter(self.requirements.iter().map(term)).join(","))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::object::Object;

    #[test]
    fn it_selects_as_the_api_server_does() {
        let labels = json!({"app": "web", "example.com/size": "3", "blank": ""});
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"labels": labels}});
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

    #[test]
    fn each_shape_in_an_object_reads_as_its_text_does() {
        let expressions =
            json!([{"key": "b", "operator": "NotIn", "values": ["x", "y"]}, {"key": "c", "operator": "Exists"}]);
        for (value, text) in [
            (json!({"matchLabels": {"a": "1"}, "matchExpressions": expressions}), Some("a=1,b notin (x,y),c")),
            (json!({"a": 1}), Some("a=1")),
            (json!("a == 1,!b"), Some("a=1,!b")),
            (json!({}), Some("")),
            (json!({"matchExpressions": [{"key": "a", "operator": "Near"}]}), None),
            (json!({"nested": {"a": "1"}}), None),
            (json!(""), None),
        ] {
            assert_eq!(Selector::from_value(&value).map(|selector| selector.to_string()).as_deref(), text, "{value}");
        }
    }
}
