//! `sendoff migrate`

use std::process::ExitCode;

use miette::miette;
use sendoff::schema::{self, Migrated, Status, VERSION};
use sendoff_relay::config::{self, Environment, Flags};
use sendoff_relay::postgres::Endpoint;
use serde_json::json;

use crate::{output, signals};

#[derive(clap::Args)]
pub struct Migrate {
    /// Print the SQL for your own migration tool; needs no database
    #[arg(long, conflicts_with = "check")]
    print: bool,

    /// Change nothing, and exit 1 unless the schema is up to date
    #[arg(long)]
    check: bool,

    /// Give the result as JSON
    #[arg(long)]
    json: bool,
}

impl Migrate {
    pub async fn run(self, flags: Flags, environment: Environment) -> miette::Result<ExitCode> {
        if self.print {
            let sql = schema::sql();
            output::answer(self.json, &sql, json!({ "version": VERSION, "sql": sql }))?;
            return Ok(ExitCode::SUCCESS);
        }
        let database = config::load(flags, environment)?.database()?;
        let work = async {
            if self.check { self.check(&database).await } else { self.apply(&database).await }
        };
        signals::shutdown_token()?.run_until_cancelled(work).await.unwrap_or_else(|| {
            let help = "run it again: a migration is applied whole or not at all";
            Err(miette!(help = help, "interrupted by a signal"))
        })
    }

    async fn apply(&self, database: &Endpoint) -> miette::Result<ExitCode> {
        let connection = database.connect().await?;
        let Migrated { from, to } = schema::migrate(&connection.client)
            .await
            .map_err(|error| failure("cannot migrate", database, &error))?;
        let text = match from {
            0 => format!("created the sendoff schema at version {to}"),
            _ if from == to => format!("the sendoff schema is up to date (version {to})"),
            _ => format!("migrated the sendoff schema from version {from} to {to}"),
        };
        output::answer(self.json, &text, json!({ "from": from, "to": to }))?;
        Ok(ExitCode::SUCCESS)
    }

    async fn check(&self, database: &Endpoint) -> miette::Result<ExitCode> {
        let connection = database.connect().await?;
        let status = schema::status(&connection.client)
            .await
            .map_err(|error| failure("cannot read the schema of", database, &error.into()))?;
        let (name, version, finding) = match status {
            Status::Missing => ("missing", None, "missing: run `sendoff migrate`".into()),
            Status::Current { version } => {
                ("current", Some(version), format!("up to date (version {version})"))
            }
            Status::Behind { version } => (
                "behind",
                Some(version),
                format!("at version {version} of {VERSION}: run `sendoff migrate`"),
            ),
            Status::TooNew { version } => (
                "too_new",
                Some(version),
                format!("at version {version}, and this program knows {VERSION}: upgrade Sendoff"),
            ),
        };
        let json = json!({ "status": name, "version": version, "expected": VERSION });
        output::answer(self.json, &format!("the sendoff schema is {finding}"), json)?;
        let is_current = matches!(status, Status::Current { .. });
        Ok(if is_current { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn failure(action: &str, database: &Endpoint, error: &schema::Error) -> miette::Report {
    miette!(help = error.help().unwrap_or_default(), "{action} {database}: {error}")
}
