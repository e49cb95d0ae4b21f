//! `cargo xtask test`: everything that a change must pass.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use sendoff_testbed::{PostgresBuild, RedisBuild, npm, programs, workspace_root};

use crate::cargo;

pub fn run() -> Result<()> {
    let started = Instant::now();
    install()?;
    std::thread::spawn(install_ahead);
    let whole_workspace =
        |task| cargo::command(&[task, "--locked", "--workspace", "--all-features"]);
    // Most tests spend their time waiting for a server.
    let threads =
        format!("--test-threads={}", 2 * std::thread::available_parallelism()?.get().min(8));
    let checks = [
        ("rustfmt", cargo::command(&["fmt", "--all", "--check"])),
        ("clippy", with(whole_workspace("clippy"), &["--all-targets", "--", "-D", "warnings"])),
        // Examples import the packages by name, so ESLint and tsc need them built.
        ("npm build", with(npm()?, &["run", "--silent", "build"])),
        ("ESLint", with(npm()?, &["run", "--silent", "lint"])),
        ("tsc", with(npm()?, &["run", "--silent", "typecheck"])),
        // This also builds `sendoff` and `test-server`. `cargo build` would choose other features, and start anew.
        ("Rust build", with(whole_workspace("test"), &["--no-run"])),
        ("Rust tests", with(whole_workspace("test"), &["--no-fail-fast", "--", &threads])),
        ("Node tests", node_tests()?),
        ("chaos", own_task(&["chaos", "--seed", "1"])?),
        ("tarballs", own_task(&["dist", "--check", "--out", "target/dist-check"])?),
    ];
    let mut summary = vec![line("install", started, true)];

    // A failure does not stop the rest, so that one run shows all there is to fix.
    let mut failed = Vec::new();
    for (name, mut command) in checks {
        eprintln!("==> {name}");
        let started = Instant::now();
        let passed = command.status().with_context(|| format!("could not run {name}"))?.success();
        let line = line(name, started, passed);
        eprintln!("<== {line}");
        summary.push(line);
        if !passed {
            failed.push(name);
        }
    }
    eprintln!("\n{}\n{}", summary.join("\n"), line("in all", started, failed.is_empty()));
    ensure!(failed.is_empty(), "these checks failed: {}", failed.join(", "));
    eprintln!("All checks passed.");
    Ok(())
}

fn line(name: &str, started: Instant, passed: bool) -> String {
    let verdict = if passed { "ok" } else { "FAILED" };
    format!("{name:<10} {:>7.1} s  {verdict}", started.elapsed().as_secs_f64())
}

/// Runs `packages/*/tests/**/*.test.mjs`. Node 20 takes no globs.
fn node_tests() -> Result<Command> {
    let mut files = Vec::new();
    for package in entries(&workspace_root().join("packages"))? {
        find_tests(&package.join("tests"), &mut files)?;
    }
    // Given no file, Node would search the whole checkout.
    ensure!(!files.is_empty(), "found no packages/*/tests/**/*.test.mjs");
    let node = programs::node()?;
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = [node.dir().to_owned()].into_iter().chain(std::env::split_paths(&inherited));
    let mut command =
        with(node.command(), &["--test", "--test-concurrency=2", "--test-reporter=spec"]);
    command.args(files).current_dir(workspace_root()).env("PATH", std::env::join_paths(path)?);
    Ok(command)
}

fn find_tests(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    if !folder.is_dir() || folder.ends_with("node_modules") {
        return Ok(());
    }
    for path in entries(folder)? {
        if path.to_string_lossy().ends_with(".test.mjs") {
            files.push(path);
        } else {
            find_tests(&path, files)?;
        }
    }
    Ok(())
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = folder.read_dir().with_context(|| format!("could not list {folder:?}"))?;
    let mut paths = listing.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// With the `sendoff` that the tests' build leaves beside this program.
fn own_task(arguments: &[&str]) -> Result<Command> {
    let xtask = std::env::current_exe()?;
    let mut command = with(Command::new(&xtask), arguments);
    command.current_dir(workspace_root()).arg("--binary").arg(xtask.with_file_name("sendoff"));
    Ok(command)
}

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

/// Downloads while Rust compiles. A test installs what it needs anyway, and reports a failure itself.
fn install_ahead() {
    let _ = [PostgresBuild::V15, PostgresBuild::V18].map(programs::postgres);
    let _ = [RedisBuild::V7, RedisBuild::V8, RedisBuild::Valkey].map(programs::redis);
    let others = [
        programs::pgbouncer,
        programs::nats,
        programs::rabbitmq,
        programs::psycopg,
        programs::chromium,
        programs::mongodb,
        programs::moto,
    ];
    let _ = others.map(|install| install());
}

fn with(mut command: Command, args: &[&str]) -> Command {
    command.args(args);
    command
}
