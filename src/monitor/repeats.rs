//! A fault that repeats across the pods of one workload, told once.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use crate::lint::finding::{Finding, Subject, lasting_object};
use crate::model::kind::Kind;
use crate::snapshot::{Id, Snapshot};
use crate::text::diff::hash;

/// Names in the finding of a pod the workload that makes it. An owner in no namespace does not count, since what is said
/// of it is for everybody to read.
pub(crate) fn with_maker(mut finding: Finding, snapshot: &Snapshot) -> Finding {
    let pod = finding.object.is(Kind::Pod).then(|| snapshot.get(Id::of_subject(&finding.object))).flatten();
    let maker = pod.map(|pod| Subject::of(&lasting_object(&pod, Some(snapshot))));
    finding.maker =
        maker.filter(|maker| *maker != finding.object && maker.namespace == finding.object.namespace).map(Box::new);
    finding
}

/// One finding, or the same one in several pods of a workload.
pub(crate) struct Fault<'a> {
    /// That of the first pod by name.
    pub first: &'a Finding,
    pods: usize,
}

/// `findings` in their order, with those that several pods of a workload share as one.
pub(crate) fn merged<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Fault<'a>> {
    let mut faults: Vec<Fault<'a>> = Vec::new();
    let (mut positions, mut counted) = (HashMap::new(), HashSet::new());
    for finding in findings {
        let key = hash((Id::of_subject(finding.bearer()), finding.identity(), finding.maker.is_some()));
        let position = *positions.entry(key).or_insert(faults.len());
        if position == faults.len() {
            faults.push(Fault { first: finding, pods: 0 });
        }
        let fault = &mut faults[position];
        fault.pods += usize::from(counted.insert(hash((key, &finding.object.name))));
        if finding.object.name <= fault.first.object.name {
            fault.first = finding;
        }
    }
    faults
}

impl<'a> Fault<'a> {
    /// As a finding of the workload, if it repeats. A CronJob's fault is told so from its first pod, since its pods come
    /// one at a time.
    pub fn told(&self) -> Cow<'a, Finding> {
        let Self { first, pods } = *self;
        let Some(maker) = first.maker.as_deref().filter(|maker| pods > 1 || maker.kind.starts_with("Cron")) else {
            return Cow::Borrowed(first);
        };
        let others = if pods > 1 { format!(" and {} more", pods - 1) } else { String::new() };
        let message = format!("in pod {}{others}, {}", first.object.name, first.message);
        Cow::Owned(Finding { object: maker.clone(), message, ..first.clone() })
    }
}
