//! `sendoff search`, and the list that `sendoff dead list` shares.

use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use miette::IntoDiagnostic;
use sendoff_relay::config::{Environment, Flags};
use sendoff_relay::operations::{Filter, State, Summary};
use serde_json::json;

use super::selection::{Selection, collect};
use crate::{output, text};

#[derive(clap::Args)]
pub struct Search {
    #[command(flatten)]
    list: List,

    /// Only those in this state
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(State::ALL.map(State::as_str)).try_map(state))]
    state: Option<State>,
}

#[derive(clap::Args)]
pub struct List {
    #[command(flatten)]
    selection: Selection,

    /// The most to show, newest first
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    limit: u32,

    /// Give the result as JSON
    #[arg(long)]
    json: bool,
}

fn state(name: String) -> Result<State, &'static str> {
    State::ALL
        .into_iter()
        .find(|state| state.as_str().eq_ignore_ascii_case(&name))
        .ok_or("unknown state")
}

impl Search {
    pub async fn run(self, flags: Flags, environment: Environment) -> miette::Result<ExitCode> {
        self.list.run(self.state, flags, environment).await
    }
}

impl List {
    pub async fn run(
        self,
        state: Option<State>,
        flags: Flags,
        environment: Environment,
    ) -> miette::Result<ExitCode> {
        let operations = super::open_operations(flags, environment).await?;
        let filter = Filter { state, ..self.selection.filter(&operations).await? };
        let walk = operations.newest_first(filter, None).await.into_diagnostic()?;
        let limit = self.limit as usize;
        let mut ids = collect(&operations, walk, limit + 1).await?;
        let more = ids.drain(limit.min(ids.len())..).count() > 0;
        let messages = operations.summaries(&ids).await.into_diagnostic()?;

        let words = match (messages.is_empty(), more) {
            (true, _) if state == Some(State::Dead) => "no dead letter matches".into(),
            (true, _) => "no message matches".into(),
            (false, true) => {
                table(&messages) + "\nThere are more; raise --limit, or narrow the search."
            }
            (false, false) => table(&messages),
        };
        output::answer(self.json, &words, json!({ "messages": messages, "more": more }))?;
        Ok(ExitCode::SUCCESS)
    }
}

pub fn table(messages: &[Summary]) -> String {
    let row = |message: &Summary| {
        vec![
            message.id.to_string(),
            text::time(&message.created_at),
            message.queue.clone(),
            text::cut(&message.topic, 40),
            text::cut(message.key.as_deref().unwrap_or("-"), 40),
            message.state.as_str().into(),
            text::cut(message.last_error.as_deref().unwrap_or_default(), 100),
        ]
    };
    let head =
        ["ID", "SENT", "QUEUE", "TOPIC", "KEY", "STATE", "LAST ERROR"].map(String::from).to_vec();
    text::table(&[head].into_iter().chain(messages.iter().map(row)).collect::<Vec<_>>(), &[0])
}
