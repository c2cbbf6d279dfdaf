//! What the commands do with a cluster: look at it once, wait for its objects, or follow one's timeline.

pub(crate) mod events;
pub(crate) mod follow;
pub(crate) mod survey;
pub(crate) mod wait;
