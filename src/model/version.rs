//! Kubernetes releases.

use std::str::FromStr;

/// A Kubernetes minor release, 1.29 or later. Parse one from `1.34` or `v1.34.3-eks-1`.
///
/// A release after [`KubeVersion::NEWEST`] is taken to behave as that one does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, derive_more::Display)]
#[display("1.{minor}")]
pub struct KubeVersion {
    minor: u16,
}

impl KubeVersion {
    /// The oldest release whose behaviour is known.
    pub const OLDEST: Self = Self::v1(29);
    /// The newest release whose behaviour is known, and the default.
    pub const NEWEST: Self = Self::v1(37);

    pub(crate) const fn v1(minor: u16) -> Self {
        Self { minor }
    }
}

impl Default for KubeVersion {
    fn default() -> Self {
        Self::NEWEST
    }
}

/// Why a text is not a [`KubeVersion`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VersionError {
    /// It does not start with `1.` and a number.
    #[error("not a Kubernetes version; write one like 1.34")]
    Malformed,
    /// It is older than [`KubeVersion::OLDEST`].
    #[error("the oldest supported Kubernetes version is {}", KubeVersion::OLDEST)]
    TooOld,
}

impl FromStr for KubeVersion {
    type Err = VersionError;

    fn from_str(text: &str) -> Result<Self, VersionError> {
        let rest = text.strip_prefix('v').unwrap_or(text).strip_prefix("1.").ok_or(VersionError::Malformed)?;
        let minor = rest.split(['.', '+', '-']).next().and_then(|minor| minor.parse().ok());
        let version = Self::v1(minor.ok_or(VersionError::Malformed)?);
        if version < Self::OLDEST { Err(VersionError::TooOld) } else { Ok(version) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_what_servers_and_people_write() {
        for text in ["1.34", "v1.34.3", "v1.34.3-eks-1", "1.34+"] {
            assert_eq!(text.parse(), Ok(KubeVersion::v1(34)));
        }
        assert_eq!("1.28".parse::<KubeVersion>(), Err(VersionError::TooOld));
        assert_eq!("1.x".parse::<KubeVersion>(), Err(VersionError::Malformed));
    }
}
