//! What each kind promises of its conditions: built in for built-in kinds, from the mapping for custom ones.

use crate::lint::rule::Context;
use crate::model::batch::{COMPLETE, FAILED, FAILURE_TARGET, SUCCESS_CRITERIA_MET};
use crate::model::object::Body;

/// Sets of which one condition at most may be True.
pub(super) fn exclusive_conditions<'a>(cx: &Context<'a>) -> Vec<Vec<&'a str>> {
    match cx.object.body() {
        Body::Job(_) => vec![
            vec![COMPLETE, FAILED],
            vec![COMPLETE, FAILURE_TARGET],
            vec![SUCCESS_CRITERIA_MET, FAILED],
            vec![SUCCESS_CRITERIA_MET, FAILURE_TARGET],
        ],
        Body::LeaderWorkerSet(_) => vec![vec!["Progressing", "Available"], vec!["UpdateInProgress", "Available"]],
        _ => cx
            .mapping
            .iter()
            .flat_map(|it| &it.exclusive_conditions)
            .map(|set| set.iter().map(String::as_str).collect())
            .collect(),
    }
}

/// Conditions that stay True.
pub(super) fn terminal_conditions<'a>(cx: &Context<'a>) -> Vec<&'a str> {
    match cx.object.body() {
        Body::Job(_) => vec![COMPLETE, FAILED, SUCCESS_CRITERIA_MET, FAILURE_TARGET],
        _ => cx.mapping.iter().flat_map(|it| &it.terminal_conditions).map(String::as_str).collect(),
    }
}
