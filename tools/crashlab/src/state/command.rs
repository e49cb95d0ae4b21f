//! `{ command = … }`

use std::path::PathBuf;
use std::process::Stdio;

use tokio::io::AsyncReadExt;

use super::MOST_BYTES;
use crate::HookError;

pub struct Command {
    /// The program and its arguments.
    pub words: Vec<String>,
    pub folder: PathBuf,
}

impl Command {
    /// Its stderr is ours, so that its own complaints are seen and none is copied into a report.
    pub(super) async fn output(&self) -> Result<Vec<u8>, HookError> {
        let (program, arguments) = self.words.split_first().ok_or("the command is empty")?;
        let mut command = tokio::process::Command::new(program);
        command
            .args(arguments)
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stdout(Stdio::piped());
        let mut child = command
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| format!("cannot run {program:?}: {error}"))?;
        let mut output = Vec::new();
        child
            .stdout
            .take()
            .ok_or("it has no stdout")?
            .take(MOST_BYTES as u64 + 1)
            .read_to_end(&mut output)
            .await?;
        if output.len() > MOST_BYTES {
            return Err("it printed over 1 MiB".into());
        }
        match child.wait().await? {
            status if status.success() => Ok(output),
            status => Err(format!("the command ended with {status}").into()),
        }
    }
}
