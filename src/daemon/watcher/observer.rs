//! Lets a command keep its own account of what the watcher sees and finds.

use std::sync::{Arc, Mutex};

use crate::cluster::cache::Want;
use crate::cluster::resource::Resource;
use crate::model::time::Time;
use crate::monitor::{Change, Monitor, Observation, SourceId};

/// It is called on the watcher's thread, and so must not block.
pub(crate) trait Observer: Send {
    /// Passes the observation on to the monitor.
    fn observe(&mut self, monitor: &mut Monitor, source: SourceId, observation: Observation);

    fn end_round(&mut self, round: &Round<'_>);

    /// Whether the kinds that it needs are to be listed afresh now. It is asked after each round.
    fn take_relist_request(&mut self) -> bool;

    fn needs(&self, resource: &Resource) -> bool;
}

pub(crate) type SharedObserver = Arc<Mutex<dyn Observer>>;

/// The outcome of one evaluation.
pub(crate) struct Round<'a> {
    pub now: Time,
    pub monitor: &'a Monitor,
    pub changes: &'a [Change],
    /// Every kind that ought to be watched.
    pub kinds: Vec<(Want, Visibility)>,
    /// Whether more kinds may yet turn up, because the CRDs or discovery have not been read.
    pub is_discovering: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Visibility {
    /// Not listed yet.
    Awaited,
    Watched,
    /// With the cause.
    CutOff(String),
    /// With the cause. Waiting for it is of no use.
    LeftOut(&'static str),
    Forbidden,
    NotServed,
}
