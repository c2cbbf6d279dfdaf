//! Many objects, a row each.

use std::io::{self, Write};

use anstyle::Style;
use serde::Serialize;

use crate::derive::Derived;
use crate::files::InputError;
use crate::model::state::State;
use crate::monitor::gaps::Unread;
use crate::monitor::listing::Item;
use crate::output::markdown;
use crate::output::terminal::{self, Cell, GREEN, PLAIN, RED, YELLOW, cell};

/// The objects that `get` shows, in the shape of its JSON.
#[derive(Default, Serialize)]
pub(crate) struct Listing {
    pub items: Vec<Item>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<Unread>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<InputError>,
}

pub(super) fn style_of(state: State) -> Style {
    match state {
        State::Ready | State::Succeeded => GREEN,
        State::Failed => RED,
        State::NotReady | State::Unknown => YELLOW,
        State::Progressing | State::Suspended | State::Terminating => PLAIN,
    }
}

pub(crate) fn write(out: &mut dyn Write, items: &[Item], explain: bool) -> io::Result<()> {
    let mut rows = Vec::new();
    for item in items {
        rows.push(object_row(item));
        rows.extend(container_rows(&item.assessment.derived));
        if explain && let Some(basis) = item.decided_by() {
            rows.push(["  decided by", "", "", "", "", "", basis].map(|text| cell(text, PLAIN)).into());
        }
    }
    terminal::table(out, &["OBJECT", "READY", "SHOWN", "RESTARTS", "STATE", "STATUS", "WHY"], rows)
}

pub(crate) fn write_markdown(out: &mut dyn Write, listing: &Listing) -> io::Result<()> {
    markdown::headings(out, &["Object", "State", "Status", "Why"])?;
    for item in &listing.items {
        let assessment = &item.assessment;
        markdown::row(out, &[&assessment.object, &assessment.state(), &assessment.derived.status, &item.why()])?;
    }
    markdown::errors(out, &listing.errors)?;
    writeln!(out)
}

fn object_row(item: &Item) -> Vec<Cell> {
    let (subject, derived, shown) = (&item.assessment.object, &item.assessment.derived, &item.shown);
    let columns = match (shown, &derived.replicas) {
        (Some(shown), _) => [shown.ready.clone(), shown.status.clone(), shown.restarts.to_string()],
        (None, Some(replicas)) => [format!("{}/{}", replicas.ready, replicas.desired), "-".to_owned(), "-".to_owned()],
        (None, None) => ["-", "-", "-"].map(str::to_owned),
    };
    let style = style_of(derived.state);
    let verdict = [cell(derived.state, style), cell(&derived.status, style), cell(item.why(), PLAIN)];
    [cell(subject, PLAIN)].into_iter().chain(columns.map(|text| cell(text, PLAIN))).chain(verdict).collect()
}

/// The containers of a pod in trouble, where one row does not tell the whole story.
fn container_rows(derived: &Derived) -> Vec<Vec<Cell>> {
    if derived.containers.len() < 2 || !matches!(derived.state, State::NotReady | State::Failed | State::Unknown) {
        return Vec::new();
    }
    let mut rows = Vec::new();
    for container in &derived.containers {
        let name = format!("  {} {}", format!("{:?}", container.role).to_lowercase(), container.name);
        let texts = [&name, "", "", &container.restarts.to_string(), "", &container.status, &container.message];
        rows.push(texts.map(|text| cell(text, PLAIN)).into());
    }
    rows
}
