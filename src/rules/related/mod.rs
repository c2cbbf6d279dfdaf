//! Rules that compare an object with others. They run only where those are known: on Lists, in scans, and watching.

pub(crate) mod counts;
pub(crate) mod custom;
pub(crate) mod jobs;
pub(crate) mod nodes;

use crate::rule::{Rule, USUAL_GRACE};

/// Every controller trails the objects that it sums up.
const RELATED_RULE: Rule = Rule { grace: USUAL_GRACE, is_relational: true, ..Rule::BASE };
