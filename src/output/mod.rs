//! Results for people and programs: tables, trees, text and JSON.

pub(crate) mod baseline;
pub(crate) mod findings_text;
pub(crate) mod junit;
pub(crate) mod markdown;
pub(crate) mod problems;
pub(crate) mod report;
pub(crate) mod table;
mod tally;
pub(crate) mod terminal;
pub(crate) mod test_run;
pub(crate) mod timeline;
pub(crate) mod tree;
pub(crate) mod wait;
