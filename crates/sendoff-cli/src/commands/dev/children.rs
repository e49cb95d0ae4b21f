//! The processes that `sendoff dev` starts, and their folder. None outlives it, however it ends.

use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use miette::{IntoDiagnostic, Report, WrapErr, miette};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use tokio::time::{sleep, timeout};

const POLL: Duration = Duration::from_millis(50);
const PATIENCE: Duration = Duration::from_secs(30);
/// Reads process ids until its stdin closes, which the kernel sees to if we are killed.
const WATCHDOG: &str =
    r#"while read -r pid; do pids="$pid $pids"; done; kill -INT $pids; sleep 2; rm -rf "$1""#;

pub struct Children {
    running: Vec<(&'static str, Child)>,
    watchdog: Child,
    folder: TempDir,
}

impl Children {
    pub fn new() -> miette::Result<Self> {
        let make = || -> std::io::Result<Self> {
            // Others may pass through, as PostgreSQL's user must, but not list it.
            let folder = tempfile::Builder::new().prefix("sendoff-dev-").tempdir()?;
            std::fs::set_permissions(folder.path(), Permissions::from_mode(0o711))?;
            let mut watchdog = Command::new("/bin/sh");
            watchdog
                .args(["-c", WATCHDOG, "sendoff-dev"])
                .arg(folder.path())
                .env("PATH", "/usr/bin:/bin");
            let watchdog = watchdog
                .process_group(0)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            Ok(Self { running: Vec::new(), watchdog: watchdog.spawn()?, folder })
        };
        make().into_diagnostic().wrap_err("cannot make a temporary folder")
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Out of our process group, so that Ctrl-C reaches us alone and they stop in order.
    pub fn start(&mut self, name: &'static str, command: &mut Command) -> miette::Result<()> {
        let child = command.process_group(0).stdin(Stdio::null()).spawn();
        let child = child.into_diagnostic().wrap_err_with(|| format!("cannot start {name}"))?;
        if let Some(pids) = &mut self.watchdog.stdin {
            let _ = writeln!(pids, "{}", child.id());
        }
        self.running.push((name, child));
        Ok(())
    }

    /// Its output is shown only if it ends.
    pub fn start_logged(
        &mut self,
        name: &'static str,
        command: &mut Command,
    ) -> miette::Result<()> {
        let log = File::create(self.log(name)).into_diagnostic()?;
        self.start(name, command.stdout(log.try_clone().into_diagnostic()?).stderr(log))
    }

    pub async fn wait_for(&mut self, mut ready: impl AsyncFnMut() -> bool) -> miette::Result<()> {
        let wait = async {
            while !ready().await {
                sleep(POLL).await;
            }
        };
        tokio::select! {
            waited = timeout(PATIENCE, wait) => waited.map_err(|_| miette!("the servers did not start within {PATIENCE:?}")),
            exit = self.first_exit() => Err(exit),
        }
    }

    pub async fn first_exit(&mut self) -> Report {
        loop {
            let ended = self
                .running
                .iter_mut()
                .find_map(|(name, child)| Some((*name, child.try_wait().ok()??)));
            if let Some((name, status)) = ended {
                let log = std::fs::read_to_string(self.log(name)).unwrap_or_default();
                let lines: Vec<_> = log.lines().collect();
                return miette!(
                    "{name} ended with {status}\n{}",
                    lines[lines.len().saturating_sub(5)..].join("\n")
                );
            }
            sleep(POLL).await;
        }
    }

    /// The last one started goes first.
    pub async fn stop(mut self) {
        for (_, child) in self.running.iter_mut().rev() {
            if matches!(child.try_wait(), Ok(None)) {
                let _ = kill_process(Pid::from_child(child), Signal::INT);
            }
            let ended = async {
                while matches!(child.try_wait(), Ok(None)) {
                    sleep(POLL).await;
                }
            };
            if timeout(PATIENCE, ended).await.is_err() {
                let _ = child.kill();
            }
        }
        let _ = self.watchdog.kill().and_then(|()| self.watchdog.wait());
    }

    fn log(&self, name: &str) -> PathBuf {
        self.folder().join(format!("{name}.log"))
    }
}
