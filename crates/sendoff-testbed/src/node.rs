//! Running Node with the workspace's packages installed.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::programs::{self, Program, output_of, store, workspace_root};

/// A command that runs `script`, which is absolute or relative to the workspace's root.
///
/// Blocks for `npm ci` if the packages are missing or older than the lock file.
pub fn node(script: impl AsRef<Path>) -> Result<Command> {
    let node = programs::node()?;
    install_packages(&node)?;
    let mut command = in_workspace(node.command(), &node)?;
    command.arg(workspace_root().join(script));
    Ok(command)
}

/// An `npm` command in the workspace's root. Blocks like [`node`].
pub fn npm() -> Result<Command> {
    let node = programs::node()?;
    install_packages(&node)?;
    in_workspace(Command::new("npm"), &node)
}

fn install_packages(node: &Program) -> Result<()> {
    let wanted = fs::read(workspace_root().join("package-lock.json"))
        .context("could not read package-lock.json")?;
    let stamp = workspace_root().join("node_modules/.installed-lock.json");
    let is_current = || fs::read(&stamp).is_ok_and(|installed| installed == wanted);
    if is_current() {
        return Ok(());
    }
    let _lock = store::lock("npm")?;
    if !is_current() {
        eprintln!("Installing Node packages with npm ci");
        let mut install = in_workspace(Command::new("npm"), node)?;
        // Where no prebuilt SQLite can be fetched, optimising it would take minutes.
        install.env("CFLAGS", "-O0").env("CXXFLAGS", "-O0");
        output_of(install.args(["ci", "--no-audit", "--no-fund"]))?;
        fs::write(&stamp, &wanted)?;
    }
    Ok(())
}

/// Puts our Node first on PATH, where npm and the packages' own scripts look for it.
fn in_workspace(mut command: Command, node: &Program) -> Result<Command> {
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let dirs = [node.dir().to_owned()].into_iter().chain(std::env::split_paths(&inherited));
    command.current_dir(workspace_root()).env("PATH", std::env::join_paths(dirs)?);
    Ok(command)
}
