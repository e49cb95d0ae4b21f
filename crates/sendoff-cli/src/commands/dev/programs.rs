//! Finds the servers' programs.

use std::path::{Path, PathBuf};

use miette::miette;

/// The folder that has both `initdb` and `postgres`.
pub fn postgres() -> miette::Result<PathBuf> {
    let has_both =
        |folder: &PathBuf| ["initdb", "postgres"].iter().all(|name| folder.join(name).is_file());
    on_path().chain(debian_folders()).find(has_both).ok_or_else(|| {
        let help = "install PostgreSQL 14 or later, and put the folder with its initdb and postgres on PATH";
        miette!(help = help, "found no PostgreSQL server on PATH")
    })
}

pub fn redis() -> miette::Result<PathBuf> {
    let mut candidates = on_path()
        .flat_map(|folder| ["redis-server", "valkey-server"].map(|name| folder.join(name)));
    candidates.find(|program| program.is_file()).ok_or_else(|| {
        let help =
            "install Redis 6.2 or later, or Valkey, and put redis-server or valkey-server on PATH";
        miette!(help = help, "found no Redis server on PATH")
    })
}

fn on_path() -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().filter_map(|folder| std::path::absolute(folder).ok())
}

/// Debian and Ubuntu keep the server off PATH. The newest comes first.
fn debian_folders() -> impl Iterator<Item = PathBuf> {
    let root = Path::new("/usr/lib/postgresql");
    let entries = root.read_dir().into_iter().flatten().flatten();
    let mut versions: Vec<u32> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    versions.sort_unstable();
    versions.into_iter().rev().map(|version| root.join(format!("{version}/bin")))
}
