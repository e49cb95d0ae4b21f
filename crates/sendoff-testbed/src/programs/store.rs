//! The folder that holds what was installed: `.servers` in the checkout.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{is_root, workspace_root};

/// Used instead when root's checkout is in a private folder such as `/root`, out of the reach of the
/// unprivileged user that runs PostgreSQL.
const SHARED_STORE: &str = "/var/cache/sendoff-testbed";

fn dir() -> Result<PathBuf> {
    let dir = if server_can_reach(workspace_root()) {
        workspace_root().join(".servers")
    } else {
        PathBuf::from(SHARED_STORE)
    };
    fs::create_dir_all(&dir).with_context(|| format!("could not create {}", dir.display()))?;
    Ok(dir.canonicalize()?)
}

/// Whether the user that runs PostgreSQL can get to `path`.
pub(crate) fn server_can_reach(path: &Path) -> bool {
    let is_open = |path: &Path| path.metadata().is_ok_and(|it| it.permissions().mode() & 1 != 0);
    !is_root() || path.canonicalize().is_ok_and(|path| path.ancestors().all(is_open))
}

/// Keeps other threads and processes out of `name` until the file is dropped.
pub(crate) fn lock(name: &str) -> Result<File> {
    let path = dir()?.join(format!("{name}.lock"));
    let file =
        File::create(&path).with_context(|| format!("could not create {}", path.display()))?;
    file.lock()?;
    Ok(file)
}

/// The folder `name`, if it was filled to the end.
pub(super) fn finished(name: &str) -> Option<PathBuf> {
    Some(dir().ok()?.join(name)).filter(|folder| folder.join(".complete").exists())
}

/// The folder `name`, which `fill` gets empty unless someone has already filled it.
pub(crate) fn once(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    if let Some(folder) = finished(name) {
        return Ok(folder);
    }
    let _lock = lock(name)?;
    if let Some(folder) = finished(name) {
        return Ok(folder);
    }
    let folder = dir()?.join(name);
    if folder.exists() {
        // An interrupted attempt left it.
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir(&folder)?;
    fill(&folder)?;
    File::create(folder.join(".complete"))?;
    Ok(folder)
}
