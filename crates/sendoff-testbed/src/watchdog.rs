//! Cleaning up after this process is killed, when no destructor runs.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

/// A shell that runs a script once its stdin closes, which the kernel does however we die.
/// Dropping it calls the script off.
pub(crate) struct Watchdog(Child);

impl Watchdog {
    /// The script finds `argument` in `$1`.
    pub(crate) fn arm(script: &str, argument: impl AsRef<OsStr>) -> Result<Self> {
        Command::new("sh")
            .args(["-c", &format!("read -r _; {script}"), "sendoff-watchdog"])
            .arg(argument)
            // Out of our group, so that Ctrl-C does not end it with us.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map(Self)
            .context("could not start sh")
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
