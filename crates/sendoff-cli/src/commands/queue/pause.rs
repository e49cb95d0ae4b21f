//! `sendoff queue pause` and `sendoff queue resume`

use std::process::ExitCode;

use miette::{IntoDiagnostic, miette};
use sendoff_relay::config::{Environment, Flags};
use sendoff_relay::operations::{Count, Operations, Paused};
use serde_json::json;

use crate::commands::open_operations;
use crate::output;

#[derive(clap::Args)]
pub struct Named {
    /// The queue
    name: String,

    /// Go ahead although the queue has had no message yet
    #[arg(long)]
    new: bool,

    /// Give the result as JSON
    #[arg(long)]
    json: bool,
}

impl Named {
    pub async fn pause(self, flags: Flags, environment: Environment) -> miette::Result<ExitCode> {
        let (operations, name) = (self.open(flags, environment).await?, &self.name);
        let Paused { changed, stopped } = operations.pause(name).await.into_diagnostic()?;
        let words = match (changed, stopped) {
            (_, false) => format!(
                "queue {name:?} is paused, but its relay has not finished its last call yet"
            ),
            (true, true) => format!("queue {name:?} is paused; its messages wait in the outbox"),
            (false, true) => format!("queue {name:?} was already paused"),
        };
        output::answer(
            self.json,
            &words,
            json!({ "queue": name, "paused": true, "changed": changed, "stopped": stopped }),
        )?;
        Ok(ExitCode::SUCCESS)
    }

    pub async fn resume(self, flags: Flags, environment: Environment) -> miette::Result<ExitCode> {
        let (operations, name) = (self.open(flags, environment).await?, &self.name);
        let changed = operations.resume(name).await.into_diagnostic()?;
        let words = format!(
            "queue {name:?} {}",
            if changed { "is resumed" } else { "was not paused in the outbox" }
        );
        output::answer(
            self.json,
            &words,
            json!({ "queue": name, "paused": false, "changed": changed }),
        )?;
        Ok(ExitCode::SUCCESS)
    }

    /// Pausing a mistyped name would look like success while the real queue went on.
    async fn open(&self, flags: Flags, environment: Environment) -> miette::Result<Operations> {
        let operations = open_operations(flags, environment).await?;
        let queues = operations.status(Count::Quick).await.into_diagnostic()?.queues;
        if self.new || queues.iter().any(|queue| queue.queue == self.name) {
            return Ok(operations);
        }
        let help =
            "`sendoff status` lists the queues; add --new for one that has had no message yet";
        Err(miette!(help = help, "there is no queue {:?}", self.name))
    }
}
