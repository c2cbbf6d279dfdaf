//! Audit events as observations.

mod deletion;
mod event;
mod log;
mod reorder;
mod stored;

pub(crate) use self::event::{Event, Skip};
pub(crate) use self::log::AuditLog;
pub(crate) use self::reorder::ReorderBuffer;
