//! Reads the config file.

use std::fmt::Display;
use std::path::Path;

use anyhow::anyhow;

use super::read_text;
use crate::lint::config::Config;

const MAX_BYTES: usize = 4 << 20;

/// The text of a config, or of another small file such as a certificate.
pub(crate) fn read(path: &Path) -> anyhow::Result<String> {
    read_text(path, MAX_BYTES).map_err(|cause| anyhow!("{}: {cause}", path.display()))
}

/// `origin` says where `text` is from.
pub(crate) fn parse(origin: impl Display, text: &str) -> anyhow::Result<Config> {
    Config::from_yaml(text).map_err(|error| anyhow!("{origin}:{}: {}", error.line, error.message))
}
