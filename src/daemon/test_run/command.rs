//! When a run ends: with its command, or else at a signal.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, ensure};
use rustix::process::{Pid, kill_process};

use crate::daemon::signals::{Signal, Signals};

const POLL_PERIOD: Duration = Duration::from_millis(100);

/// Runs `command` to its end and passes signals on to it. Without a command, waits for a signal.
pub(super) async fn wait(command: &[OsString], signals: &mut Signals) -> anyhow::Result<()> {
    let Some((program, arguments)) = command.split_first() else {
        signals.next().await;
        return Ok(());
    };
    let name = program.display();
    let mut child = Command::new(program).args(arguments).spawn().with_context(|| format!("cannot run {name}"))?;
    loop {
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "{name} failed ({status})");
            return Ok(());
        }
        if let Ok(signal) = tokio::time::timeout(POLL_PERIOD, signals.next()).await {
            // A terminal has sent Ctrl-C to the command too, and test runners skip their clean-up at a second one.
            if signal != Signal::INT || !std::io::stdin().is_terminal() {
                kill_process(Pid::from_child(&child), signal)?;
            }
        }
    }
}
