//! Rules for Jobs.

pub(crate) mod counts;
pub(crate) mod lifecycle;
pub(crate) mod verdict;

use crate::model::kind::Kind;
use crate::rule::Rule;

const JOB_RULE: Rule = Rule { kinds: &[Kind::Job], ..Rule::BASE };
