//! Calling Cargo from inside `cargo xtask`.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use sendoff_testbed::workspace_root;
use serde_json::Value;

/// Cargo in the workspace's root.
pub fn command(args: &[&str]) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.args(args).current_dir(workspace_root());
    // `cargo run` set these for us. Some build scripts watch them, and would rebuild every time.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&name);
        }
    }
    command
}

/// Builds the `sendoff` binary with a Cargo profile, and returns its path.
/// `dev` leaves out the brokers, which take minutes to build and need OpenSSL's headers.
pub fn build_sendoff(profile: &str) -> Result<PathBuf> {
    let mut build =
        command(&["build", "--locked", "--package", "sendoff-cli", "--profile", profile]);
    sendoff_of(build.args((profile == "dev").then_some("--no-default-features")))
}

/// With OpenSSL built in, as Node's slim images have none.
pub fn build_for_shipping() -> Result<PathBuf> {
    sendoff_of(
        command(&["build", "--locked", "--package", "sendoff-cli", "--release"])
            .env("OPENSSL_STATIC", "1"),
    )
}

/// Runs a build that includes the `sendoff` binary, and returns its path.
pub fn sendoff_of(build: &mut Command) -> Result<PathBuf> {
    let output = build
        .arg("--message-format=json-render-diagnostics")
        .stderr(Stdio::inherit())
        .output()
        .context("could not run cargo")?;
    ensure!(output.status.success(), "could not build sendoff");
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<Value>()
        .map_while(Result::ok)
        .filter(|message| message["target"]["name"] == "sendoff")
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo built no binary called sendoff")
}
