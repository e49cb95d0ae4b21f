//! `sendoff dead retry`, `sendoff dead discard` and `sendoff replay`: choose, confirm, then change in batches.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use miette::{IntoDiagnostic, WrapErr, miette};
use sendoff_relay::config::{ConfigError, Environment, Flags};
use sendoff_relay::operations::{Change, Filter, Operations, State};
use serde_json::json;

use super::search;
use super::selection::{Selection, collect};
use crate::progress::Progress;
use crate::{output, text};

const SAMPLE: usize = 10;

#[derive(clap::Args)]
pub struct Chosen {
    /// Row ids or message ids
    #[arg(value_name = "ID")]
    names: Vec<String>,

    #[command(flatten)]
    selection: Selection,

    /// Every one, if no id or filter is given
    #[arg(long, conflicts_with = "names")]
    all: bool,

    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Do not ask first
    #[arg(long, short)]
    yes: bool,

    /// Give the result as JSON
    #[arg(long)]
    json: bool,
}

impl Chosen {
    pub async fn run(
        self,
        change: Change,
        flags: Flags,
        environment: Environment,
    ) -> miette::Result<ExitCode> {
        let (verb, done, noun) = match change {
            Change::Retry => ("retry", "retried", "dead letter"),
            Change::Discard => ("discard", "discarded", "dead letter"),
            Change::Replay => ("replay", "replayed", "delivered message"),
        };
        let is_bulk = self.names.is_empty();
        if is_bulk && !self.all && self.selection == Selection::default() {
            let help = "give ids, a filter such as --queue, or --all";
            return Err(
                ConfigError::new(format!("which {noun}s to {verb} is not said"), help).into()
            );
        }
        let operations = super::open_operations(flags, environment).await?;
        let state = if change == Change::Replay { State::Delivered } else { State::Dead };
        let filter = Filter {
            ids: named(&operations, &self.names, change).await?,
            state: is_bulk.then_some(state),
            // Or a second replay of a span would also copy the first one's copies.
            originals_only: is_bulk && change == Change::Replay,
            ..self.selection.filter(&operations).await?
        };
        let ids = collect(
            &operations,
            operations.oldest_first(filter).await.into_diagnostic()?,
            usize::MAX,
        )
        .await?;
        let matched = text::counted(ids.len(), noun);

        let mut changed = Vec::new();
        let words = if ids.is_empty() {
            format!("no {noun} matches")
        } else if self.dry_run {
            format!("would {verb} {matched}:\n{}", sample(&operations, &ids).await?)
        } else {
            if is_bulk && !self.yes {
                confirm(verb, &matched, &sample(&operations, &ids).await?)?;
            }
            let mut progress = Progress::new("working");
            for (number, batch) in ids.chunks(Change::BATCH).enumerate() {
                let result = operations.apply(change, batch).await.into_diagnostic();
                changed.extend(result.wrap_err_with(|| {
                    format!(
                        "stopped at message {}, having {done} {} of {matched}",
                        batch[0],
                        changed.len()
                    )
                })?);
                progress.show(((number + 1) * Change::BATCH) as f64 / ids.len() as f64);
            }
            let tally = format!("{done} {}", text::counted(changed.len(), noun));
            match (&changed[..], ids.len() - changed.len()) {
                ([copy], 0) if change == Change::Replay => format!("{tally}, as message {copy}"),
                (_, 0) => tally,
                (_, left) => format!(
                    "{tally}; left {left} that changed meanwhile, or that `send` would refuse"
                ),
            }
        };
        let result =
            json!({ "dry_run": self.dry_run, "matched": ids.len(), "changed": changed.len() });
        output::answer(self.json, &words, result)?;
        Ok(if self.dry_run || changed.len() == ids.len() {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    }
}

/// Fails, before anything changes, on a message that is missing or that the change does not fit.
async fn named(
    operations: &Operations,
    names: &[String],
    change: Change,
) -> miette::Result<Vec<i64>> {
    let mut ids = Vec::new();
    for name in names {
        let Some(story) = operations.story_of(name).await.into_diagnostic()? else {
            return Err(miette!(
                help = "`sendoff search` lists row ids",
                "there is no message {name:?}"
            ));
        };
        let help = match (change, story.summary.state) {
            (Change::Replay, State::Delivered | State::Deduplicated)
            | (Change::Retry | Change::Discard, State::Dead) => {
                ids.push(story.summary.id);
                continue;
            }
            (_, State::Dead) => "`sendoff dead retry` sends a dead letter again",
            (_, State::Delivered | State::Deduplicated) => {
                "`sendoff replay` sends a delivered message again"
            }
            (_, State::Pending) => "`sendoff show` says what it waits for",
            (_, State::Discarded) => "`sendoff show` gives its payload, for `sendoff send`",
        };
        return Err(miette!(
            help = help,
            "message {name} is {}, so nothing was changed",
            story.summary.state.as_str()
        ));
    }
    Ok(ids)
}

async fn sample(operations: &Operations, ids: &[i64]) -> miette::Result<String> {
    let (first, rest) = ids.split_at(SAMPLE.min(ids.len()));
    let table = search::table(&operations.summaries(first).await.into_diagnostic()?);
    Ok(if rest.is_empty() {
        table
    } else {
        format!("{table}and {} more\n", text::count(rest.len() as u64))
    })
}

fn confirm(verb: &str, matched: &str, sample: &str) -> miette::Result<()> {
    if !std::io::stdin().is_terminal() {
        let problem = format!("this would {verb} {matched}, and there is no terminal to ask at");
        return Err(
            ConfigError::new(problem, "add --yes to go ahead, or --dry-run to see them").into()
        );
    }
    write!(std::io::stderr(), "{sample}\n{verb} {matched}? [y/N] ").into_diagnostic()?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).into_diagnostic()?;
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(miette!("not confirmed, so nothing was changed")),
    }
}
