//! The table and the JSON of `get --problems`.

use std::io::{self, Write};
use std::time::Duration;

use serde::Serialize;

use super::table::{Listing, style_of};
use super::terminal::{self, Cell, PLAIN, cell};
use crate::derive::tree::assessment::Assessment;
use crate::files::InputError;
use crate::model::kind::GroupKind;
use crate::model::state::State;
use crate::monitor::gaps::Unread;
use crate::monitor::problems::{Problem, Problems, Summary};
use crate::text::display::counted;
use crate::text::duration;

#[derive(Serialize)]
struct Json<'a> {
    items: Vec<Problem<'a>>,
    summary: &'a Summary,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    unread: &'a [Unread],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    errors: &'a [InputError],
}

pub(crate) fn json<'a>(problems: &'a Problems, listing: &'a Listing) -> impl Serialize {
    Json {
        items: problems.entries().collect(),
        summary: &problems.summary,
        unread: &listing.unread,
        errors: &listing.errors,
    }
}

pub(crate) fn write(out: &mut dyn Write, problems: &Problems, listing: &Listing) -> io::Result<()> {
    if !problems.items.is_empty() {
        let headings = ["OBJECT", "STATE", "CLAIMED", "STATUS", "FOR", "CAUSE"];
        terminal::table(out, &headings, problems.entries().map(row).collect())?;
        writeln!(out)?;
    }
    let objects = counted(problems.summary.checked, "object");
    match (problems.items.len(), problems.summary.checked) {
        (_, 0) => write!(out, "Found nothing to look at.")?,
        (0, _) => write!(out, "Nothing is unwell among {objects}.")?,
        (count, _) => write!(out, "{} among {objects}.", counted(count, "problem"))?,
    }
    if problems.summary.unknown > 0 {
        write!(out, " The status of {} names no state.", problems.summary.unknown)?;
    }
    if !listing.errors.is_empty() || !listing.unread.is_empty() {
        write!(out, " Not everything could be read, so there may be more.")?;
    }
    writeln!(out)
}

fn row(Problem { item, owner, age_seconds }: Problem<'_>) -> Vec<Cell> {
    let Assessment { object, derived, claimed, cause, .. } = &item.assessment;
    let name = match owner {
        Some(owner) => format!("{object} (of {} {})", owner.kind, owner.name),
        None => object.to_string(),
    };
    let (status, why) = match cause {
        Some(cause) if cause.object.group_kind() == GroupKind::NODE => {
            (&cause.status, format!("Node {}: {}", cause.object.name, cause.message))
        }
        Some(cause) if cause.is_obstacle() && derived.state != State::Failed => (&cause.status, cause.sentence()),
        Some(cause) => (&derived.status, cause.sentence()),
        None => (&derived.status, item.why()),
    };
    let age = age_seconds.map_or("?".to_owned(), rounded);
    let style = style_of(derived.state);
    vec![
        cell(name, PLAIN),
        cell(derived.state, style),
        cell(claimed, PLAIN),
        cell(status, style),
        cell(age, PLAIN),
        cell(why, PLAIN),
    ]
}

fn rounded(seconds: u64) -> String {
    const HOUR: u64 = 60 * 60;
    const DAY: u64 = 24 * HOUR;
    match seconds {
        ..HOUR => duration::display(Duration::from_secs(seconds)),
        HOUR..DAY => duration::display(Duration::from_secs(seconds - seconds % 60)),
        _ => format!("{}d{}h", seconds / DAY, seconds % DAY / HOUR),
    }
}
