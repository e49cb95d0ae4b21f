//! One file for each command.

mod migrate;
mod queue;
mod relay;
mod source;

use std::process::ExitCode;

use miette::IntoDiagnostic;
use sendoff_relay::config::{self, Environment, Flags};
use sendoff_relay::outbox::check_schema;
use sendoff_relay::postgres::Connection;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create the `sendoff` schema, or bring it up to date
    Migrate(migrate::Migrate),
    /// Deliver committed messages until stopped
    Relay(relay::Relay),
    /// Change a queue
    #[command(subcommand)]
    Queue(queue::Queue),
    /// Change how this database is known to its destinations
    #[command(subcommand)]
    Source(source::Source),
}

impl Command {
    pub async fn run(self, flags: Flags, environment: Environment) -> miette::Result<ExitCode> {
        match self {
            Self::Migrate(command) => command.run(flags, environment).await,
            Self::Relay(command) => command.run(flags, environment).await,
            Self::Queue(command) => command.run(flags, environment).await,
            Self::Source(command) => command.run(flags, environment).await,
        }
    }
}

/// Connects with a relay's rights to a schema that this program knows.
async fn open_outbox(flags: Flags, environment: Environment) -> miette::Result<Connection> {
    let connection = config::load(flags, environment)?.database()?.connect().await?;
    check_schema(&connection.client).await.into_diagnostic()??;
    Ok(connection)
}
