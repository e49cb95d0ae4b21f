//! One file for each command.

mod migrate;
mod relay;

use std::process::ExitCode;

use sendoff_relay::config::{Environment, Flags};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create the `sendoff` schema, or bring it up to date
    Migrate(migrate::Migrate),
    /// Deliver committed messages until stopped
    Relay(relay::Relay),
}

impl Command {
    pub async fn run(self, flags: Flags, environment: Environment) -> miette::Result<ExitCode> {
        match self {
            Self::Migrate(command) => command.run(flags, environment).await,
            Self::Relay(command) => command.run(flags, environment).await,
        }
    }
}
