//! What reading yields.

use super::place::{InputError, Place};
use crate::model::version::KubeVersion;
use crate::protocol::audit::Event;

pub(crate) enum Item<T> {
    Record(T),
    Audited(Event, Place),
    /// From here on, some audit events are held back to be put in order. They come last.
    Holding,
    Error(InputError),
    Note(String),
    /// The next file begins.
    File,
    /// A dump begins. What follows, up to the next file or dump, is of one moment, and may hold an object twice.
    Dump,
    /// The Kubernetes version that the dump states in a file of its own.
    Version(KubeVersion),
    /// Nothing is arriving just now, so what is held back should be shown.
    Idle,
}
