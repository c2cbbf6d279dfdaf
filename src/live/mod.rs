//! What the commands do with a cluster: look at it once, wait for its objects, or follow its problems or one object's timeline.

pub(crate) mod follow;
pub(crate) mod problems;
pub(crate) mod survey;
pub(crate) mod wait;
