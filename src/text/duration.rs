//! Durations as people write them: `90s`, `5m`, `1h30m`, `365d`.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

/// A duration such as `90s`, `5m` or `1h30m`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(try_from = "Value")]
pub(crate) struct Period(pub Duration);

/// From any value, so that a bare number gets the same advice as other mistakes.
impl TryFrom<Value> for Period {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        parse(&value.as_str().map_or_else(|| value.to_string(), str::to_owned)).map(Self)
    }
}

pub(crate) fn parse(text: &str) -> Result<Duration, String> {
    if text == "0" {
        return Ok(Duration::ZERO);
    }
    let days = |text: &str| {
        Some(jiff::SignedDuration::from_hours(i64::from(text.strip_suffix('d')?.parse::<u16>().ok()?) * 24))
    };
    text.parse::<jiff::SignedDuration>()
        .ok()
        .or_else(|| days(text))
        .and_then(|signed| Duration::try_from(signed).ok())
        .ok_or_else(|| format!("`{text}` is not a duration; write one like 90s, 5m or 1h30m"))
}

pub(crate) fn display(duration: Duration) -> String {
    let seconds = duration.as_secs();
    if seconds == 0 {
        return "0s".to_owned();
    }
    [(seconds / 3600, 'h'), (seconds / 60 % 60, 'm'), (seconds % 60, 's')]
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, unit)| format!("{count}{unit}"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn round_trips() {
        for text in ["0s", "45s", "5m", "1h30m", "2h5s"] {
            assert_eq!(display(parse(text).unwrap()), text);
        }
    }

    #[test]
    fn refuses_negative_and_unitless_values() {
        assert!(parse("-5s").is_err());
        assert!(parse("60").is_err());
    }
}
