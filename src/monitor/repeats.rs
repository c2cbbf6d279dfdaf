//! A fault that repeats across the pods of one workload, told once.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use crate::lint::finding::{Finding, Subject, lasting_object};
use crate::model::kind::Kind;
use crate::snapshot::{Id, Snapshot};

/// Names in the finding of a pod the workload that makes it. An owner in no namespace does not count, since what is said
/// of it is for everybody to read.
pub(crate) fn with_maker(mut finding: Finding, snapshot: &Snapshot) -> Finding {
    let pod = finding.object.is(Kind::Pod).then(|| snapshot.get(Id::of_subject(&finding.object))).flatten();
    let maker = pod.map(|pod| Subject::of(&lasting_object(&pod, Some(snapshot))));
    finding.maker =
        maker.filter(|maker| *maker != finding.object && maker.namespace == finding.object.namespace).map(Box::new);
    finding
}

/// `findings` in their order, with those that several pods of a workload share as one finding of that workload. A
/// CronJob's fault is told so from its first pod, since its pods come one at a time.
pub(crate) fn merged<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Cow<'a, Finding>> {
    let mut faults: Vec<BTreeMap<&str, &Finding>> = Vec::new();
    let mut positions = HashMap::new();
    for finding in findings {
        let key = (Id::of_subject(finding.bearer()), finding.identity(), finding.maker.is_some());
        let position = *positions.entry(key).or_insert(faults.len());
        if position == faults.len() {
            faults.push(BTreeMap::new());
        }
        faults[position].insert(&finding.object.name, finding);
    }
    faults.iter().filter_map(|by_name| Some(told_once(by_name.first_key_value()?.1, by_name.len()))).collect()
}

fn told_once(first: &Finding, pods: usize) -> Cow<'_, Finding> {
    let Some(maker) = first.maker.as_deref().filter(|maker| pods > 1 || maker.kind.starts_with("Cron")) else {
        return Cow::Borrowed(first);
    };
    let others = if pods > 1 { format!(" and {} more", pods - 1) } else { String::new() };
    let message = format!("in pod {}{others}, {}", first.object.name, first.message);
    Cow::Owned(Finding { object: maker.clone(), message, ..first.clone() })
}
