//! A server's temporary folder.

use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::watchdog::Watchdog;

/// Removed on drop, or soon after this process is killed.
pub(crate) struct Scratch {
    dir: TempDir,
    _watchdog: Watchdog,
}

impl Scratch {
    pub(crate) fn under(parent: &Path, name: &str) -> Result<Self> {
        let dir = tempfile::Builder::new()
            .prefix(&format!("sendoff-{name}-"))
            .tempdir_in(parent)
            .with_context(|| format!("could not create a folder in {}", parent.display()))?;
        // The server may write for a moment longer, until its own watchdog has ended it.
        let script = r#"for _ in 1 2 3 4 5; do sleep 1; rm -rf -- "$1" && break; done"#;
        let watchdog = Watchdog::arm(script, dir.path())?;
        Ok(Self { dir, _watchdog: watchdog })
    }

    pub(crate) fn path(&self) -> &Path {
        self.dir.path()
    }
}
