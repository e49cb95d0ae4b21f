//! A child process that can be watched, signalled and frozen.

use std::borrow::BorrowMut;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::wait::Deadline;
use crate::watchdog::Watchdog;

/// A child with captured output. It is killed on drop, and when this process dies.
pub struct Process {
    name: String,
    child: Child,
    stdout: Capture,
    stderr: Capture,
    last_signal: Signal,
    /// Gone once the child is reaped, because its id may then be given to a stranger.
    watchdog: Option<Watchdog>,
}

impl Process {
    /// Starts `command`, owned or borrowed, with an empty stdin.
    pub fn spawn(command: impl BorrowMut<Command>) -> Result<Self> {
        Self::spawn_ended_by(command, Signal::KILL)
    }

    /// For a program that must be told with `last_signal` to release what the kernel would not.
    pub(crate) fn spawn_ended_by(
        mut command: impl BorrowMut<Command>,
        last_signal: Signal,
    ) -> Result<Self> {
        let command = command.borrow_mut();
        let name = command.get_program().to_string_lossy().into_owned();
        let mut child = command
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .with_context(|| format!("could not start {name}"))?;
        let stdout = Capture::of(child.stdout.take().context("stdout is not a pipe")?);
        let stderr = Capture::of(child.stderr.take().context("stderr is not a pipe")?);
        let mut process = Self { name, child, stdout, stderr, last_signal, watchdog: None };
        let script = format!(r#"kill -{} "-$1"; kill -CONT "-$1""#, last_signal.as_raw());
        process.watchdog = Some(Watchdog::arm(&script, process.pid().to_string())?);
        Ok(process)
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// What it has printed so far.
    pub fn stdout(&self) -> String {
        self.stdout.text()
    }

    /// What it has logged so far.
    pub fn stderr(&self) -> String {
        self.stderr.text()
    }

    /// Waits until stdout holds `text`. Fails at once if the process ends without printing it.
    pub async fn wait_for_stdout(&self, text: &str) -> Result<()> {
        self.stdout.wait_for(text).await.with_context(|| self.transcript())
    }

    /// Waits until stderr holds `text`. Fails at once if the process ends without logging it.
    pub async fn wait_for_stderr(&self, text: &str) -> Result<()> {
        self.stderr.wait_for(text).await.with_context(|| self.transcript())
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.status(), Ok(None))
    }

    /// Waits for it to exit, and for the last of its output.
    pub async fn wait(&mut self) -> Result<ExitStatus> {
        let deadline = Deadline::start();
        loop {
            match self.status()? {
                Some(status) if self.stdout.is_closed() && self.stderr.is_closed() => {
                    return Ok(status);
                }
                _ => deadline.pause("its exit").await.with_context(|| self.transcript())?,
            }
        }
    }

    /// Sends SIGTERM and waits.
    pub async fn terminate(&mut self) -> Result<ExitStatus> {
        self.end(Signal::TERM).await
    }

    /// Sends SIGINT, as Ctrl-C does, and waits.
    pub async fn interrupt(&mut self) -> Result<ExitStatus> {
        self.end(Signal::INT).await
    }

    /// Sends SIGKILL and waits.
    pub async fn kill(&mut self) -> Result<ExitStatus> {
        self.end(Signal::KILL).await
    }

    /// Sends SIGSTOP: its sockets stay open, and nothing answers on them.
    pub fn freeze(&self) -> Result<()> {
        self.signal(Signal::STOP)
    }

    /// Sends SIGCONT.
    pub fn thaw(&self) -> Result<()> {
        self.signal(Signal::CONT)
    }

    pub(crate) async fn end(&mut self, signal: Signal) -> Result<ExitStatus> {
        if self.is_running() {
            self.signal(signal)?;
            self.thaw()?;
        }
        self.wait().await
    }

    fn signal(&self, signal: Signal) -> Result<()> {
        ensure!(self.watchdog.is_some(), "{} has already exited", self.name);
        kill_process(Pid::from_child(&self.child), signal)
            .with_context(|| format!("could not signal {}", self.name))
    }

    fn status(&mut self) -> Result<Option<ExitStatus>> {
        let status = self.child.try_wait()?;
        if status.is_some() {
            self.watchdog = None;
        }
        Ok(status)
    }

    fn transcript(&self) -> String {
        let (stdout, stderr) = (self.stdout.tail(), self.stderr.tail());
        format!("{} ({})\n--- stdout\n{stdout}--- stderr\n{stderr}---", self.name, self.pid())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- stderr of {} ({})\n{}", self.name, self.pid(), self.stderr.tail());
        }
        let group = Pid::from_child(&self.child);
        for signal in [self.last_signal, Signal::KILL] {
            if self.is_running() {
                let _ = kill_process_group(group, signal);
                let _ = kill_process_group(group, Signal::CONT);
            }
            let deadline = Instant::now() + Duration::from_secs(10);
            while self.is_running() && Instant::now() < deadline {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    }
}

/// One output stream, read by a thread so that a busy runtime never blocks the child on its pipe.
struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn of(mut pipe: impl Read + Send + 'static) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let sink = Arc::clone(&bytes);
        let reader = std::thread::spawn(move || {
            let mut chunk = [0; 16 * 1024];
            while let Ok(length @ 1..) = pipe.read(&mut chunk) {
                sink.lock().unwrap_or_else(PoisonError::into_inner).extend(&chunk[..length]);
            }
        });
        Self { bytes, reader }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap_or_else(PoisonError::into_inner)).into()
    }

    fn tail(&self) -> String {
        let text = self.text();
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        lines[lines.len().saturating_sub(100)..].concat()
    }

    fn is_closed(&self) -> bool {
        self.reader.is_finished()
    }

    async fn wait_for(&self, text: &str) -> Result<()> {
        let deadline = Deadline::start();
        loop {
            let closed = self.is_closed();
            if self.text().contains(text) {
                return Ok(());
            }
            ensure!(!closed, "it ended without printing {text:?}");
            deadline.pause(text).await?;
        }
    }
}
