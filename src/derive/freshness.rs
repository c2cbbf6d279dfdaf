//! The one answer to "does this status describe the present spec?".

use crate::mapping::KindSchema;
use crate::model::condition::Condition;
use crate::model::custom::Custom;
use crate::model::header::Header;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Freshness {
    Current,
    Behind {
        observed: i64,
        generation: i64,
    },
    /// It names a generation that does not exist yet, so it cannot be believed either way.
    Ahead,
    /// There is no generation to compare.
    Unstated,
}

impl Freshness {
    /// `slack` is how far a current status trails.
    fn compare(observed: Option<i64>, generation: Option<i64>, slack: i64) -> Self {
        match observed.zip(generation) {
            None => Self::Unstated,
            Some((observed, generation)) if observed > generation => Self::Ahead,
            Some((observed, generation)) if observed >= generation.saturating_sub(slack) => Self::Current,
            Some((observed, generation)) => Self::Behind { observed, generation },
        }
    }

    /// Of a built-in workload, which leaves out an observed generation of zero.
    pub fn of(header: &Header) -> Self {
        Self::compare(header.observed_generation.or(Some(0)), header.meta.generation.filter(|it| *it > 0), 0)
    }

    /// Of the whole status of any other kind, which may have no such field.
    pub fn of_status(custom: &Custom, schema: KindSchema<'_>) -> Self {
        let observed = match schema.mapping.and_then(|mapping| mapping.observed_generation.as_ref()) {
            Some(path) => custom.get(path).and_then(|value| value.as_i64().or_else(|| value.as_str()?.parse().ok())),
            None => custom.observed_generation,
        };
        Self::compare(observed, comparable_generation(custom, schema), slack(custom, schema))
    }

    /// Of one condition, by its own observed generation. Zero there means unknown.
    pub fn of_condition(condition: &Condition, header: &Header, schema: KindSchema<'_>) -> Self {
        Self::compare(
            condition.observed_generation.filter(|it| *it > 0),
            comparable_generation(header, schema),
            slack(header, schema),
        )
    }

    /// A condition's own answer outranks that of the status: a controller that fails advances only the first.
    pub fn or(self, of_status: Self) -> Self {
        if self == Self::Unstated { of_status } else { self }
    }

    pub fn is_current(self) -> bool {
        self == Self::Current
    }

    pub fn is_behind(self) -> bool {
        matches!(self, Self::Behind { .. })
    }

    /// Whether it is current, if it says.
    pub fn stated(self) -> Option<bool> {
        (self != Self::Unstated).then(|| !self.is_behind())
    }
}

/// The generation that the observed ones in the status refer to, if that is the object's own.
fn comparable_generation(header: &Header, schema: KindSchema<'_>) -> Option<i64> {
    header.meta.generation.filter(|_| schema.mapping.is_none_or(|mapping| !mapping.foreign_generations))
}

/// Without a status subresource, the write of a status raises the generation past the one that it names.
fn slack(header: &Header, schema: KindSchema<'_>) -> i64 {
    (!has_status_subresource(header, schema)).into()
}

pub(crate) fn has_status_subresource(header: &Header, schema: KindSchema<'_>) -> bool {
    if schema.mapping.is_some_and(|mapping| !mapping.status_subresource) {
        return false;
    }
    schema.definition.is_none_or(|definition| definition.has_status_subresource()) || !header.has_status
}
