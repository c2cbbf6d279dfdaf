//! Follows files by their content. A mounted Secret or ConfigMap changes by a swap of symlinks, not by a write.

use std::path::PathBuf;
use std::time::Duration;

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;

use crate::daemon::telemetry::metrics::Registry;
use crate::files;

const PERIOD: Duration = Duration::from_millis(500);

pub(crate) struct Reloader(Family<[(&'static str, &'static str); 1], Gauge>);

impl Reloader {
    pub fn new(registry: &mut Registry) -> Self {
        Self(registry.add(
            "reload_failed",
            "Whether a file has changed to something unusable, so that the last good one is in force",
        ))
    }

    /// Applies the files now, which must work, and again whenever they have changed.
    pub fn follow<const N: usize>(
        &self,
        what: &'static str,
        paths: [PathBuf; N],
        apply: impl Fn([&str; N]) -> anyhow::Result<()> + Send + 'static,
    ) -> anyhow::Result<()> {
        let read = move || paths.each_ref().map(|path| files::config::read(path).map_err(|error| error.to_string()));
        let apply = move |texts: &[Result<String, String>; N]| match texts.iter().find_map(|it| it.as_ref().err()) {
            Some(unreadable) => Err(anyhow::anyhow!("{unreadable}")),
            None => apply(texts.each_ref().map(|text| text.as_deref().unwrap_or_default())),
        };
        let mut applied = read();
        apply(&applied)?;
        let failed = self.0.get_or_create(&[("file", what)]).clone();
        std::thread::spawn(move || {
            let mut last_seen = applied.clone();
            loop {
                std::thread::sleep(PERIOD);
                let texts = read();
                // Half of a file, or of a pair, can be valid too. What has stood for a period is whole.
                if std::mem::replace(&mut last_seen, texts.clone()) != texts || texts == applied {
                    continue;
                }
                let outcome = apply(&texts);
                failed.set(outcome.is_err().into());
                match outcome {
                    Ok(()) => tracing::info!("reloaded the {what}"),
                    Err(error) => tracing::error!(error = format!("{error:#}"), "keeping the last good {what}"),
                }
                applied = texts;
            }
        });
        Ok(())
    }
}
