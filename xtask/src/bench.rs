//! `cargo xtask bench`: builds the relay and the benchmark with optimisations, and runs the one on the other.

use anyhow::{Result, ensure};

use crate::cargo;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Options {
    /// Passed on to the benchmark; try --help
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(options: Options) -> Result<()> {
    let binary = cargo::build_sendoff("release")?;
    let mut bench = cargo::command(&[
        "run",
        "--quiet",
        "--locked",
        "--release",
        "--package",
        "sendoff-bench",
        "--",
    ]);
    ensure!(
        bench.args(options.arguments).env("SENDOFF_BINARY", binary).status()?.success(),
        "the benchmark failed"
    );
    Ok(())
}
