//! Seeded nonsense: no object may make a derivation or a rule panic.

use fastrand::Rng;
use serde_json::{Value, json};
use statuslint::{KubeVersion, Linter, Object, rules};

use crate::fixtures::cases_of;
use crate::harness::{NOON, object, time};

const SEED: u64 = 58711;
const ROUNDS_PER_CASE: usize = 40;

/// Replaces some values with extreme ones, mostly of the same type so that the result still decodes.
fn scramble(value: &mut Value, rng: &mut Rng) {
    match value {
        _ if rng.u8(..60) == 0 => *value = rng.choice([Value::Null, json!([]), json!({})]).unwrap(),
        Value::Object(map) => map.values_mut().for_each(|it| scramble(it, rng)),
        Value::Array(list) => {
            list.extend(list.first().cloned().filter(|_| rng.u8(..6) == 0));
            list.iter_mut().for_each(|it| scramble(it, rng));
        }
        Value::Number(_) if rng.u8(..3) == 0 => *value = json!(rng.choice([i32::MIN, -1, 0, 1, i32::MAX])),
        Value::Bool(flag) => *flag ^= rng.u8(..4) == 0,
        Value::String(text) if rng.u8(..12) == 0 => {
            let times = ["0001-01-01T00:00:00Z", "9999-12-30T00:00:00Z"];
            let words = ["", "True", "Failed", "Always", "0-4294967295", "2147483647%", "é\n]"];
            rng.choice(if text.ends_with('Z') { &times[..] } else { &words[..] }).unwrap().to_string().clone_into(text);
        }
        _ => {}
    }
}

#[test]
fn scrambled_objects_never_panic_and_findings_stay_printable() {
    let (linter, mut rng, mut decoded) = (Linter::default(), Rng::with_seed(SEED), 0);
    for case in rules().iter().flat_map(|rule| cases_of(rule).fires) {
        let original = case.objects().1;
        for _ in 0..ROUNDS_PER_CASE {
            let mut value = original.clone();
            ["spec", "status"].iter().for_each(|part| scramble(&mut value[part], &mut rng));
            let Ok(scrambled) = Object::from_resource(&value) else { continue };
            decoded += 1;
            assert!(!statuslint::derive(&scrambled).status.is_empty(), "{value}");
            assert_eq!(statuslint::shown(&scrambled, KubeVersion::NEWEST).is_some(), value["kind"] == "Pod");
            let (honest, now) = (object(&original), time(NOON));
            for report in [
                linter.check(&scrambled, now),
                linter.check_write(&honest, &scrambled, now),
                linter.check_write(&scrambled, &honest, now),
            ] {
                assert_eq!(report.failed_rules, [""; 0], "{value}");
                assert!(
                    report
                        .findings
                        .iter()
                        .all(|it| !it.message.contains(char::is_control) && !it.path.contains(char::is_control))
                );
            }
        }
    }
    assert!(decoded > 2000, "only {decoded} objects got as far as the rules");
}
