//! `sendoff relay`

use std::process::ExitCode;

use sendoff_relay::config::{self, Environment, Flags};

use crate::signals;

#[derive(clap::Args)]
pub struct Relay {
    /// The Redis of your BullMQ queues [env: REDIS_URL]
    #[arg(long, value_name = "URL")]
    redis_url: Option<String>,

    /// Serve only these queues, such as 'emails,shop-*'
    #[arg(long, value_name = "PATTERNS")]
    only: Vec<String>,

    /// Also deliver the rows of your own outbox table
    #[arg(long, value_name = "NAME", requires = "queue")]
    table: Option<String>,

    /// The queue that the rows of --table go to
    #[arg(long, value_name = "NAME", requires = "table")]
    queue: Option<String>,
}

impl Relay {
    pub async fn run(self, flags: Flags, environment: Environment) -> miette::Result<ExitCode> {
        let Self { redis_url, only, table, queue } = self;
        let flags = Flags { redis_url, only, table: table.zip(queue), ..flags };
        let config = config::load(flags, environment)?.config()?;
        sendoff_relay::run(config, signals::shutdown_token()?).await?;
        Ok(ExitCode::SUCCESS)
    }
}
