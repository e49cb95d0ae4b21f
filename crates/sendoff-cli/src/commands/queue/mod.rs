//! `sendoff queue`

mod pause;
mod relocate;

use std::process::ExitCode;

use sendoff_relay::config::{Environment, Flags};

#[derive(clap::Subcommand)]
pub enum Queue {
    /// Stop delivering a queue; its messages wait in the outbox
    Pause(pause::Named),
    /// Deliver a paused queue again
    Resume(pause::Named),
    /// Let a queue go on at its new Redis or prefix, once a relay is holding it
    Move(relocate::Move),
}

impl Queue {
    pub async fn run(self, flags: Flags, environment: Environment) -> miette::Result<ExitCode> {
        match self {
            Self::Pause(queue) => queue.pause(flags, environment).await,
            Self::Resume(queue) => queue.resume(flags, environment).await,
            Self::Move(command) => command.run(flags, environment).await,
        }
    }
}
