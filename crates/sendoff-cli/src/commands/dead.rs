//! `sendoff dead`

use std::process::ExitCode;

use sendoff_relay::config::{Environment, Flags};
use sendoff_relay::operations::{Change, State};

use super::change::Chosen;
use super::search::List;

#[derive(clap::Subcommand)]
pub enum Dead {
    /// List dead letters, with their reasons
    List(List),
    /// Make dead letters pending again, with all of their attempts
    Retry(Chosen),
    /// Give dead letters up; they stay as `discarded` until retention deletes them
    Discard(Chosen),
}

impl Dead {
    pub async fn run(self, flags: Flags, environment: Environment) -> miette::Result<ExitCode> {
        match self {
            Self::List(list) => list.run(Some(State::Dead), flags, environment).await,
            Self::Retry(chosen) => chosen.run(Change::Retry, flags, environment).await,
            Self::Discard(chosen) => chosen.run(Change::Discard, flags, environment).await,
        }
    }
}
