//! An installed executable.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

#[derive(Clone, Debug)]
pub struct Program {
    pub(super) path: PathBuf,
    /// Where the libraries of an unpacked package are, since the system does not know.
    pub(super) library_path: Option<OsString>,
}

impl Program {
    pub(super) fn at(path: PathBuf) -> Self {
        Self { path, library_path: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn dir(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Another program of the same package.
    pub fn sibling(&self, name: &str) -> Self {
        Self { path: self.dir().join(name), library_path: self.library_path.clone() }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        if let Some(library_path) = &self.library_path {
            command.env("LD_LIBRARY_PATH", library_path);
        }
        command
    }

    /// The line that `--version` prints.
    pub fn version(&self) -> Result<String> {
        Ok(output_of(self.command().arg("--version"))?.trim().to_owned())
    }
}

/// Runs a command to its end. Returns its stdout, or an error with all that it printed.
pub(crate) fn output_of(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output =
        command.stdin(Stdio::null()).output().with_context(|| format!("could not run {name}"))?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{name} failed ({}):\n{stdout}{stderr}", output.status);
    Ok(stdout.into_owned())
}
