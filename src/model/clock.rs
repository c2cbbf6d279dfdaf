//! Whose clock a timestamp is from. A node's may be minutes off, so the API server's own times are preferred.

use std::time::Duration;

use super::object::{Body, Object, View};
use super::pod::Pod;
use super::time::Time;

/// How far off a node's clock is taken to be at most.
const MAX_SKEW: Duration = Duration::from_secs(30 * 60);
/// How long after an event a kubelet with a true clock may still be writing about it.
const REPORTING_DELAY: Duration = Duration::from_secs(30);

impl Object {
    /// A time in the status of a pod or node, moved forward by as much as the node's clock seems to be behind.
    pub(crate) fn by_server_clock(&self, time: Time) -> Time {
        if Pod::of(self).is_some_and(|pod| is_of_timely_start(pod, time)) {
            return time;
        }
        let moved = time.plus(self.clock_lag());
        // Nothing in a status happened after it was stored.
        self.header().status_written().map_or(moved, |written| moved.min(written.max(time)))
    }

    /// How far the clock of the kubelet that writes this status seems to be behind the API server's.
    fn clock_lag(&self) -> Duration {
        let lag = match self.body() {
            Body::Pod(pod) if is_rewritten_without_times(pod) => start_before_creation(pod),
            Body::Pod(pod) => start_before_creation(pod).max(self.write_after_last_event()),
            _ if self.is_node() => self.write_after_last_event(),
            _ => Duration::ZERO,
        };
        if lag > REPORTING_DELAY { lag } else { Duration::ZERO }
    }

    /// How long after the newest time in the status the API server stored it. A gap that no skew explains is from a
    /// later write that moved no time.
    fn write_after_last_event(&self) -> Duration {
        let last_event = self.last_status_event().max(self.header().observed.heartbeat);
        let gap = self.header().status_written().zip(last_event).map(|(written, event)| written.since(event));
        gap.filter(|gap| *gap <= MAX_SKEW).unwrap_or_default()
    }
}

/// Whether `time` lies in the first moments of a pod whose start agrees with its creation. The API server's clock
/// vouches for such a time, however late the status was last rewritten.
fn is_of_timely_start(pod: &Pod, time: Time) -> bool {
    let Some((created, started)) = pod.meta.creation_timestamp.zip(pod.status.start_time) else { return false };
    let first_moments = created.minus(REPORTING_DELAY)..=created.plus(2 * REPORTING_DELAY);
    first_moments.contains(&started) && first_moments.contains(&time)
}

/// A pod cannot start before it exists, except a static one, which is older than its mirror.
fn start_before_creation(pod: &Pod) -> Duration {
    let started = pod.status.start_time.filter(|time| time.is_real() && pod.meta.annotations.mirror.is_none());
    let gap = pod.meta.creation_timestamp.zip(started).map(|(created, started)| created.since(started));
    gap.filter(|gap| *gap <= MAX_SKEW).unwrap_or_default()
}

/// Whether a container waits for its first run, or for a node. Each attempt then changes a reason and no time.
fn is_rewritten_without_times(pod: &Pod) -> bool {
    pod.spec.node_name.is_empty()
        || pod.containers().any(|container| container.waiting().is_some() && container.exit().is_none())
}

/// The newest past event that an object records, and whose clock says so.
#[cfg(feature = "cli")]
#[derive(Clone, Copy, Default)]
pub(crate) struct Newest {
    by_control_plane: Option<Time>,
    /// A time that the API server does not bear out, and a hash of the name of the node that it is from.
    by_node: Option<(Time, u64)>,
}

#[cfg(feature = "cli")]
impl Newest {
    /// `deletionTimestamp` is a deadline, so it never counts.
    pub fn of(object: &Object) -> Self {
        let header = object.header();
        let edited = header.meta.managed_fields.iter().filter_map(|entry| entry.time).max();
        let by_server = edited.max(header.meta.creation_timestamp);
        let by_writer = object.status_changed().max(header.observed.heartbeat);
        let (node, is_write_dated) = match object.body() {
            Body::Pod(pod) if !pod.spec.node_name.is_empty() => {
                (&pod.spec.node_name, header.status_written().is_some())
            }
            Body::Other(_) if object.is_node() => (&header.meta.name, header.status_written().is_some()),
            Body::Other(_) if header.meta.namespace == "kube-node-lease" => (&header.meta.name, edited.is_some()),
            Body::Other(_) if header.kind == "Event" => (&header.observed.reporting_node, edited.is_some()),
            _ => return Self { by_control_plane: by_server.max(by_writer), by_node: None },
        };
        if is_write_dated {
            Self { by_control_plane: by_server, by_node: None }
        } else if node.is_empty() {
            Self { by_control_plane: by_server.max(by_writer), by_node: None }
        } else {
            Self { by_control_plane: by_server, by_node: by_writer.map(|time| (time, crate::text::diff::hash(node))) }
        }
    }

    /// The time for judging this object alone, for which one clock is as good as another.
    pub fn time(self) -> Option<Time> {
        self.by_control_plane.max(self.by_node.map(|(time, _)| time))
    }
}

/// The present time, as far as many objects show it. No one node's clock can move it past that of the others.
#[cfg(feature = "cli")]
#[derive(Clone, Copy, Default)]
pub(crate) struct Present {
    by_control_plane: Option<Time>,
    /// The node that is furthest on, as in [`Newest`].
    first_node: Option<(Time, u64)>,
    second_node: Option<(Time, u64)>,
}

#[cfg(feature = "cli")]
impl Present {
    pub fn note(&mut self, newest: Newest) {
        self.by_control_plane = self.by_control_plane.max(newest.by_control_plane);
        let Some((time, node)) = newest.by_node else { return };
        match self.first_node {
            Some((first_time, first)) if first == node => self.first_node = Some((time.max(first_time), node)),
            Some((first_time, _)) if first_time >= time => self.second_node = self.second_node.max(newest.by_node),
            _ => self.second_node = self.first_node.replace((time, node)),
        }
    }

    /// Takes in a time that is known for certain, such as that of an audit event.
    pub fn note_time(&mut self, time: Option<Time>) {
        self.by_control_plane = self.by_control_plane.max(time);
    }

    pub fn merge(mut self, other: Self) -> Self {
        for by_node in [other.first_node, other.second_node] {
            self.note(Newest { by_control_plane: other.by_control_plane, by_node });
        }
        self
    }

    pub fn time(self) -> Option<Time> {
        let by_nodes = match (self.first_node, self.second_node) {
            (Some((first, _)), Some((second, _))) => Some(second.max(first.minus(MAX_SKEW))),
            (only, _) => only.map(|(time, _)| time),
        };
        self.by_control_plane.max(by_nodes)
    }
}
