//! Who makes a request.

use compact_str::CompactString;

use crate::lint::config::Config;
use crate::model::views;

views! {
    struct User {
        username: CompactString,
        groups: Vec<CompactString>,
    }
}

impl User {
    pub fn name(&self) -> Option<&str> {
        Some(self.username.as_str()).filter(|name| !name.is_empty())
    }

    /// A node or a control-plane component. Not every `system:` user is one: `system:admin` is a person.
    pub fn is_control_plane(&self, config: &Config) -> bool {
        const PREFIXES: [&str; 6] = [
            "system:node:",
            "system:kube-",
            "system:apiserver",
            "system:cloud-controller-manager",
            "system:serviceaccount:kube-system:",
            "system:serviceaccount:openshift-infra:",
        ];
        PREFIXES.iter().any(|prefix| self.username.starts_with(prefix))
            || self.groups.iter().any(|group| group == "system:nodes")
            || config.names_as_control_plane(&self.username)
    }
}
