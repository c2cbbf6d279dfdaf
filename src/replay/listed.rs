//! The objects that were listed from a cluster. Like saved ones, they are of one moment.

use std::io;

use super::results::{Listener, Notice, Origin, Summary, is_checked};
use crate::lint::linter::Linter;
use crate::mapping::Usage;
use crate::model::time::Time;
use crate::snapshot::{Id, Snapshot};

/// Judges the `chosen` objects of `snapshot`, in that order.
pub(crate) fn judge_listed(
    linter: &Linter,
    snapshot: &Snapshot,
    chosen: &[Id],
    now: Time,
    listener: &mut Listener<'_>,
) -> io::Result<Summary> {
    let mut summary = Summary::default();
    let mut usage = Usage::default();
    for object in chosen.iter().filter_map(|id| snapshot.get(*id)) {
        usage.add(Usage::of(&object, &linter.config.mappings));
        let report = linter.judge_stored(&object, snapshot, Some(now));
        summary.count(is_checked(&object, report.as_ref()));
        Notice::of(report.unwrap_or_default(), Origin::Cluster, None).try_for_each(&mut *listener)?;
    }
    usage.take_warnings(1).into_iter().map(Notice::Note).try_for_each(listener)?;
    Ok(summary)
}
