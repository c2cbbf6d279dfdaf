//! Shares out the process's file descriptors, so that no listener can use up those of another.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// An API server has at most 600 requests in flight by default, and keeps 25 connections idle.
const MAX_CALLS: usize = 1024;
const MAX_PROBES: usize = 128;
/// With fewer, a listener has no older half to evict from.
const MIN_CONNECTIONS: usize = 2;
/// For the standard streams, the runtimes, the listeners and the files that are read again.
const SET_ASIDE: usize = 32;

/// How many connections each listener may hold.
pub(super) struct ConnectionLimits {
    pub calls: usize,
    pub probes: usize,
}

impl ConnectionLimits {
    /// Raises the soft limit on open files to the hard one, and fits within whatever comes of that.
    pub fn claim() -> Self {
        let hard = getrlimit(Resource::Nofile).maximum;
        if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: hard, maximum: hard }) {
            tracing::debug!(%error, "cannot raise the limit on open files");
        }
        let soft = getrlimit(Resource::Nofile).current;
        let open_files = soft.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(usize::MAX);
        let limits = Self::within(open_files);
        if limits.calls < MAX_CALLS {
            tracing::info!(open_files, limits.calls, limits.probes, "the limit on open files allows fewer connections");
        }
        limits
    }

    /// What the listeners leave is for the watcher's connections to the API server.
    fn within(open_files: usize) -> Self {
        let free = open_files.saturating_sub(SET_ASIDE);
        Self {
            calls: (free / 2).clamp(MIN_CONNECTIONS, MAX_CALLS),
            probes: (free / 8).clamp(MIN_CONNECTIONS, MAX_PROBES),
        }
    }
}
