//! What the watcher could not see during a run, so that such a run does not pass in silence.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::scope::Scope;
use crate::cluster::cache::{Role, Want};
use crate::daemon::watcher::observer::Visibility;
use crate::text::duration;

/// A watch that resumes delivers what it missed, and an update of a CRD cuts the watches of its kind for a moment.
const LONGEST_GAP: Duration = Duration::from_secs(10);

/// The names of kinds, by what befell them.
type ByCause = BTreeMap<String, BTreeSet<String>>;

struct Kind {
    is_needed: bool,
    visibility: Visibility,
    /// When it was last not missed.
    last_seen: Instant,
}

#[derive(Default)]
pub(super) struct Coverage {
    kinds: BTreeMap<String, Kind>,
    is_discovering: bool,
    last_round: Option<Instant>,
    longest_standstill: Duration,
    errors: ByCause,
    warnings: ByCause,
}

impl Coverage {
    pub fn update(&mut self, kinds: &[(Want, Visibility)], is_discovering: bool, scope: &Scope, now: Instant) {
        let standstill = self.last_round.replace(now).map(|last| now - last);
        self.longest_standstill = self.longest_standstill.max(standstill.unwrap_or_default());
        self.is_discovering = is_discovering;
        let before = std::mem::take(&mut self.kinds);
        for (want, visibility) in kinds {
            let resource = &want.query.resource;
            let name = resource.to_string();
            let last_seen = match before.get(&name) {
                Some(kind) if is_missed(visibility) => kind.last_seen,
                _ => now,
            };
            // Nothing at all is judged while a kind that is evidence, such as nodes, is cut off.
            let is_needed = scope.needs(resource) || (want.role == Role::Evidence && is_missed(visibility));
            let kind = Kind { is_needed, visibility: visibility.clone(), last_seen };
            self.note(&name, &kind, now - last_seen > LONGEST_GAP);
            self.kinds.insert(name, kind);
        }
    }

    fn note(&mut self, name: &str, kind: &Kind, is_lasting: bool) {
        let (cause, is_lasting) = match &kind.visibility {
            Visibility::Watched | Visibility::NotServed => return,
            Visibility::Awaited if !is_lasting => return,
            Visibility::Awaited => ("no list came".to_owned(), true),
            Visibility::LeftOut(cause) => ((*cause).to_owned(), true),
            Visibility::Forbidden => ("list and watch are forbidden".to_owned(), true),
            Visibility::CutOff(cause) => (cause.clone(), is_lasting),
        };
        let by_cause = if is_lasting && kind.is_needed { &mut self.errors } else { &mut self.warnings };
        by_cause.entry(cause).or_default().insert(name.to_owned());
    }

    /// Whether every kind is either watched or known to be out of reach.
    pub fn is_settled(&self) -> bool {
        self.last_round.is_some()
            && !self.is_discovering
            && !self.kinds.values().any(|kind| is_missed(&kind.visibility))
    }

    /// Only what holds now counts: a slow start or a gap in the past is forgotten.
    pub fn restart(&mut self) {
        (self.errors, self.warnings, self.longest_standstill) = Default::default();
        self.conclude();
    }

    /// What is missed now will not be made up for.
    pub fn conclude(&mut self) {
        let kinds = std::mem::take(&mut self.kinds);
        for (name, kind) in &kinds {
            self.note(name, kind, true);
        }
        self.kinds = kinds;
    }

    pub fn errors(&self, now: Instant) -> Vec<String> {
        let mut errors = describe(&self.errors, "could not watch");
        match self.last_round.map(|last| self.longest_standstill.max(now - last)) {
            None => errors.push("the watcher has not started".to_owned()),
            Some(standstill) if standstill > LONGEST_GAP => {
                let standstill = duration::display(Duration::from_secs(standstill.as_secs()));
                errors.push(format!("the watcher stood still for {standstill}, and judged nothing meanwhile"));
            }
            Some(_) if self.is_discovering => errors.push("could not discover which kinds are served".to_owned()),
            Some(_) => {}
        }
        errors
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.warnings.clone();
        warnings.retain(|cause, _| !self.errors.contains_key(cause));
        describe(&warnings, "did not always see")
    }
}

fn is_missed(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Awaited | Visibility::CutOff(_))
}

fn describe(by_cause: &ByCause, verb: &str) -> Vec<String> {
    let line = |(cause, names): (&String, &BTreeSet<String>)| {
        format!("{verb} {}: {cause}", Vec::from_iter(names.iter().cloned()).join(", "))
    };
    by_cause.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::cache::Query;
    use crate::cluster::resource::Resource;

    /// One round a second, each with this visibility of one workload.
    fn after(rounds: impl IntoIterator<Item = Visibility>) -> (Coverage, Instant) {
        let (mut coverage, mut now) = (Coverage::default(), Instant::now());
        let scope = Scope { groups: Vec::new(), lacks_controllers: false };
        let workload = Resource::workloads().next().expect("there are workloads");
        let workload = Want::watched(Query::all(workload, None), Role::Evidence);
        for visibility in rounds {
            now += Duration::from_secs(1);
            coverage.update(&[(workload.clone(), visibility)], false, &scope, now);
        }
        (coverage, now)
    }

    fn gap(seconds: usize) -> Vec<Visibility> {
        let cut = vec![Visibility::CutOff("refused".to_owned()); seconds];
        [vec![Visibility::Watched], cut, vec![Visibility::Watched]].concat()
    }

    #[test]
    fn a_short_gap_is_a_warning_and_a_long_one_an_error() {
        let (short, now) = after(gap(3));
        assert_eq!((short.errors(now).len(), short.warnings().len()), (0, 1));
        let (long, now) = after(gap(12));
        assert_eq!((long.errors(now).len(), long.warnings().len()), (1, 0));
    }

    #[test]
    fn a_gap_that_is_open_at_the_end_is_an_error_however_short() {
        let (mut coverage, now) = after(gap(1).into_iter().take(2));
        coverage.conclude();
        assert_eq!(coverage.errors(now).len(), 1);
    }

    #[test]
    fn a_watcher_that_stands_still_is_an_error() {
        let (coverage, now) = after([Visibility::Watched]);
        assert!(coverage.errors(now).is_empty());
        assert!(coverage.errors(now + Duration::from_secs(11))[0].contains("stood still for 11s"));
    }
}
