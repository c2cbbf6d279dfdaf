//! Edits JSON by the paths that findings use.

use serde_json::{Value, json};

enum Step<'a> {
    Key(&'a str),
    Index(usize),
    Condition(&'a str),
}

fn steps(mut path: &str) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    while !path.is_empty() {
        let (step, rest) = if let Some(bracketed) = path.strip_prefix('[') {
            let (inside, rest) = bracketed.split_once(']').unwrap();
            (inside.strip_prefix("type=").map_or_else(|| Step::Index(inside.parse().unwrap()), Step::Condition), rest)
        } else {
            let (key, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
            (Step::Key(key), rest)
        };
        steps.push(step);
        path = rest.trim_start_matches('.');
    }
    steps
}

/// `Null` if nothing is there.
pub fn get<'a>(root: &'a Value, path: &str) -> &'a Value {
    steps(path).iter().fold(root, |node, step| match step {
        Step::Key(key) => &node[key],
        Step::Index(index) => &node[index],
        Step::Condition(name) => {
            node.as_array().into_iter().flatten().find(|it| it["type"] == *name).unwrap_or(&Value::Null)
        }
    })
}

/// Creates what is missing on the way. `Null` removes; a whole condition need not repeat its type.
pub fn set(root: &mut Value, path: &str, value: Value) {
    put(root, &steps(path), value);
}

fn put(node: &mut Value, steps: &[Step<'_>], mut value: Value) {
    let Some((step, rest)) = steps.split_first() else { return *node = value };
    let removes = rest.is_empty() && value.is_null();
    if let Step::Key(key) = step {
        return match node.as_object_mut() {
            Some(map) if removes => drop(map.remove(*key)),
            _ => put(&mut node[key], rest, value),
        };
    }
    if node.is_null() {
        *node = json!([]);
    }
    let list = node.as_array_mut().unwrap();
    let (index, blank) = match step {
        Step::Condition(name) => {
            if rest.is_empty() && !removes {
                value["type"] = json!(name);
            }
            (list.iter().position(|it| it["type"] == *name).unwrap_or(list.len()), json!({"type": name}))
        }
        Step::Index(index) => (*index, Value::Null),
        Step::Key(_) => unreachable!(),
    };
    if index == list.len() {
        list.push(blank);
    }
    if removes { drop(list.remove(index)) } else { put(&mut list[index], rest, value) }
}
