//! Which objects of each custom kind have a status. The others of its kind show what is normal for an object.

use std::collections::BTreeSet;
use std::time::Duration;

use foldhash::HashMap;

use super::id::Id;
use crate::mapping::conventions::is_blank;
use crate::model::custom::Custom;
use crate::model::header::Header;
use crate::model::kind::is_kubernetes_group;
use crate::model::object::{Object, View};
use crate::model::time::Time;
use crate::text::diff::hash;

/// An object that has had no status for this long will get none.
const SETTLED: Duration = Duration::from_secs(60 * 60);

/// By a hash of the kind.
#[derive(Default)]
pub(crate) struct Census(HashMap<u64, KindCensus>);

#[derive(Default)]
struct KindCensus {
    with_status: usize,
    /// The oldest first.
    without_status: BTreeSet<(Time, Id)>,
}

impl Census {
    pub(super) fn update(&mut self, id: Id, old: Option<&Object>, new: Option<&Object>) {
        for (object, is_present) in [(old, false), (new, true)] {
            let Some(custom) = object.and_then(Custom::of).filter(|it| !is_kubernetes_group(it.group())) else {
                continue;
            };
            let key = hash(custom.group_kind());
            let kind = self.0.entry(key).or_default();
            match (is_blank(&custom.status), custom.meta.creation_timestamp) {
                (false, _) if is_present => kind.with_status += 1,
                (false, _) => kind.with_status = kind.with_status.saturating_sub(1),
                (true, Some(created)) if is_present => drop(kind.without_status.insert((created, id))),
                (true, Some(created)) => drop(kind.without_status.remove(&(created, id))),
                // A manifest has never been in a cluster.
                (true, None) => {}
            }
            if kind.with_status == 0 && kind.without_status.is_empty() {
                self.0.remove(&key);
            }
        }
    }

    /// The objects of its kind, oldest first, if none of them has a status.
    fn all_without_status(&self, object: &Header) -> impl Iterator<Item = (Time, Id)> {
        let kind = self.0.get(&hash(object.group_kind())).filter(|kind| kind.with_status == 0);
        kind.into_iter().flat_map(|kind| kind.without_status.iter().copied())
    }

    /// Whether no object of its kind has a status, though another has long existed.
    pub fn shows_no_status_is_owed(&self, object: &Header, now: Time) -> bool {
        let mut others = self.all_without_status(object).filter(|(_, id)| *id != Id::of(object));
        others.next().is_some_and(|(created, _)| now.since(created) >= SETTLED)
    }

    /// If no object of its kind has a status, how many there are and which is the oldest.
    pub fn kind_without_status(&self, object: &Header) -> Option<(usize, Id)> {
        let (_, oldest) = self.all_without_status(object).next()?;
        Some((self.0[&hash(object.group_kind())].without_status.len(), oldest))
    }
}
