//! Which kinds are under test.

use crate::cluster::resource::Resource;
use crate::model::header::group_of;
use crate::model::subject::Subject;

#[derive(Clone)]
pub(crate) struct Scope {
    /// If there are any, only their kinds are under test.
    pub groups: Vec<String>,
    /// Whether the statuses of built-in kinds are mere stubs that the tests write.
    pub lacks_controllers: bool,
}

impl Scope {
    pub fn includes(&self, object: &Subject) -> bool {
        self.includes_group(group_of(&object.api_version))
    }

    fn includes_group(&self, group: &str) -> bool {
        if self.groups.is_empty() {
            !self.lacks_controllers || group.contains('.')
        } else {
            self.groups.iter().any(|named| named == group)
        }
    }

    /// Whether a run means nothing without this kind. The others only add evidence.
    pub fn needs(&self, resource: &Resource) -> bool {
        resource.is_workload() || (resource.is_custom() && self.includes_group(resource.group()))
    }
}
