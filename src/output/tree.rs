//! One object, with everything below it down to the containers.

use std::io::{self, Write};

use super::table::style_of;
use crate::derive::pod::containers::{ContainerState, ContainerView};
use crate::derive::reason::Reason;
use crate::lint::finding::Finding;
use crate::model::kind::Kind;
use crate::model::state::State;
use crate::model::subject::Subject;
use crate::monitor::listing::Item;
use crate::output::terminal::{self, Cell, PLAIN, RED, YELLOW, cell};

const FAILED_MARK: &str = "✗ ";

pub(crate) fn write(out: &mut dyn Write, root: &Item, explain: bool) -> io::Result<()> {
    let (mut rows, mut findings) = (Vec::new(), Vec::new());
    branch(root, "", "", &mut rows, &mut findings);
    terminal::table(out, &["OBJECT", "SHOWN", "STATE", "STATUS", "WHY"], rows)?;
    if explain && let Some(basis) = root.decided_by() {
        writeln!(out, "\nDecided by {}", crate::text::display::printable(basis))?;
    }
    for Finding { class, rule, object, message, .. } in findings {
        let style = terminal::style_of(*class);
        writeln!(out, "\n{style}{class}[{rule}]{style:#} {object}\n  {}", terminal::wrapped(message, 2))?;
    }
    Ok(())
}

/// `stem` leads to the item's own row, and `trunk` to those below it.
fn branch<'a>(item: &'a Item, stem: &str, trunk: &str, rows: &mut Vec<Vec<Cell>>, findings: &mut Vec<&'a Finding>) {
    let (derived, shown) = (&item.assessment.derived, &item.shown);
    let shown = match (shown, &derived.replicas) {
        (Some(shown), _) => format!("{} {}", shown.ready, shown.status),
        (None, Some(replicas)) => format!("{}/{}", replicas.ready, replicas.desired),
        (None, None) => String::new(),
    };
    let mark = if derived.state == State::Failed { FAILED_MARK } else { "" };
    let (name, style) = (format!("{stem}{mark}{}", label(item)), style_of(derived.state));
    // The cause has a row of its own further down.
    let why = if item.dependents.is_empty() { item.why() } else { derived.message.clone() };
    let verdict = [cell(derived.state, style), cell(&derived.status, style), cell(why, PLAIN)];
    rows.push([cell(name, PLAIN), cell(shown, PLAIN)].into_iter().chain(verdict).collect());
    findings.extend(&item.findings);

    // A Deployment keeps ten empty ReplicaSets to roll back to.
    let is_retired =
        |it: &Item| it.assessment.object.is(Kind::ReplicaSet) && it.assessment.derived.reason == Reason::ScaledToZero;
    let dependents =
        item.dependents.iter().filter(|it| !is_retired(it) || !it.dependents.is_empty() || !it.findings.is_empty());
    let mut left = derived.containers.len() + dependents.clone().count();
    let mut next = || {
        left -= 1;
        let (stem, below) = if left == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        (format!("{trunk}{stem}"), format!("{trunk}{below}"))
    };
    rows.extend(derived.containers.iter().map(|container| container_row(container, &next().0)));
    for dependent in dependents {
        let (stem, trunk) = next();
        branch(dependent, &stem, &trunk, rows, findings);
    }
}

/// `Pod web-0`, and for an object that is not owned by the one above it, `(selects) Pod web-0`.
fn label(item: &Item) -> String {
    let Subject { kind, namespace, name, .. } = &item.assessment.object;
    let Some(via) = &item.assessment.via else { return format!("{kind} {name}") };
    let guessed = if via.is_guess { ", guessed" } else { "" };
    let place = namespace.as_ref().filter(|_| via.is_foreign).map(|name| format!("{name}/")).unwrap_or_default();
    format!("({}{guessed}) {kind} {place}{name}", via.relation)
}

fn container_row(container: &ContainerView, stem: &str) -> Vec<Cell> {
    let is_crashing = container.state == ContainerState::Restarting && container.exit_code != Some(0);
    let (mark, style) = match container.state {
        _ if container.state == ContainerState::Failed || container.is_obstructed || is_crashing => (FAILED_MARK, RED),
        ContainerState::WillNeverRun | ContainerState::Unknown => ("", YELLOW),
        _ => ("", PLAIN),
    };
    let name = format!("{stem}{mark}{} {}", container.role.noun(), container.name);
    vec![
        cell(name, PLAIN),
        cell("", PLAIN),
        cell("", PLAIN),
        cell(&container.status, style),
        cell(&container.message, PLAIN),
    ]
}
