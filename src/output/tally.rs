//! Findings summed up by rule and kind. One fault of a controller often shows on each of its objects.

use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::lint::finding::Finding;
use crate::text::display::printable;

/// Fewer findings are taken in at a glance.
const MIN_FINDINGS: usize = 3;

#[derive(Default)]
pub(crate) struct Tally(BTreeMap<(&'static str, String), usize>);

impl Tally {
    pub fn add(&mut self, finding: &Finding) {
        *self.0.entry((finding.rule, finding.object.kind.clone())).or_default() += 1;
    }

    /// A line for each rule and kind, the most frequent first.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.0.values().sum::<usize>() < MIN_FINDINGS {
            return Ok(());
        }
        let mut rows = Vec::from_iter(&self.0);
        rows.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let width = rows[0].1.to_string().len();
        writeln!(out, "By rule and kind:")?;
        for ((rule, kind), count) in rows {
            writeln!(out, "  {count:>width$} {rule} on {}", printable(kind))?;
        }
        writeln!(out)
    }
}
