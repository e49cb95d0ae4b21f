//! `cargo xtask test`: everything that a change must pass.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use sendoff_testbed::{PostgresBuild, RedisBuild, npm, programs};

use crate::cargo;

pub fn run() -> Result<()> {
    install()?;
    let whole_workspace =
        |task| cargo::command(&[task, "--locked", "--workspace", "--all-features"]);
    let checks = [
        ("rustfmt", cargo::command(&["fmt", "--all", "--check"])),
        ("clippy", with(whole_workspace("clippy"), &["--all-targets", "--", "-D", "warnings"])),
        ("ESLint", with(npm()?, &["run", "--silent", "lint"])),
        ("tsc", with(npm()?, &["run", "--silent", "typecheck"])),
        ("tests", with(whole_workspace("test"), &["--no-fail-fast"])),
        ("chaos", cargo::command(&["xtask", "chaos", "--seed", "1"])),
    ];

    // A failure does not stop the rest, so that one run shows all there is to fix.
    let mut failed = Vec::new();
    for (name, mut command) in checks {
        eprintln!("==> {name}");
        if !command.status().with_context(|| format!("could not run {name}"))?.success() {
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "these checks failed: {}", failed.join(", "));
    eprintln!("All checks passed.");
    Ok(())
}

/// A test that pins another build of a server installs it when it starts.
fn install() -> Result<()> {
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if !cargo::command(&[subcommand, "--version"]).output()?.status.success() {
            let added = Command::new("rustup").args(["component", "add", component]).status();
            ensure!(
                added.is_ok_and(|status| status.success()),
                "{component} is missing and rustup could not add it: install it as you did Rust"
            );
        }
    }
    eprintln!("{}", programs::postgres(PostgresBuild::from_env()?)?.version()?);
    eprintln!("{}", programs::redis(RedisBuild::from_env()?)?.version()?);
    eprintln!("Node {}", programs::node()?.version()?);
    Ok(())
}

fn with(mut command: Command, args: &[&str]) -> Command {
    command.args(args);
    command
}
