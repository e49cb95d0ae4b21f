//! Retrying and discarding dead letters. The first POST asks, and the second does it.

use axum::Form;
use axum::extract::State as Extract;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use sendoff_relay::operations::{Change, State};
use serde::Deserialize;
use tracing::info;

use super::layout::link;
use super::problem::Problem;
use super::{Shared, results};
use crate::text::counted;

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Outcome {
    retried: Option<usize>,
    discarded: Option<usize>,
    left: usize,
}

impl Outcome {
    pub fn notice(&self) -> Markup {
        let done =
            self.retried.map(|n| ("Retried", n)).or(self.discarded.map(|n| ("Discarded", n)));
        html! {
            @if let Some((verb, number)) = done {
                p.notice role="status" {
                    (verb) " " (counted(number, "dead letter")) "."
                    @if self.left > 0 {
                        " Left " (self.left) " alone: no longer dead, or not a message that can be sent."
                    }
                }
            }
        }
    }
}

pub fn buttons(source: &str) -> Markup {
    html! {
        input type="hidden" name="source" value=(source);
        button.primary name="change" value="retry" { "Retry" }
        button.alarm name="change" value="discard" { "Discard" }
    }
}

pub async fn submit(
    Extract(dashboard): Shared,
    Form(fields): Form<Vec<(String, String)>>,
) -> Result<Response, Problem> {
    if dashboard.settings.read_only {
        return Err(Problem::new(StatusCode::FORBIDDEN, "This dashboard is read-only."));
    }
    let mistake = |words: &str| Problem::new(StatusCode::BAD_REQUEST, words);
    let field = |wanted: &str| {
        fields.iter().find(|(name, _)| name == wanted).map_or("", |(_, value)| value)
    };
    let (change, verb, done, effect) = match field("change") {
        "retry" => (
            Change::Retry,
            "Retry",
            "retried",
            "Each becomes pending again, with all of its attempts.",
        ),
        "discard" => (
            Change::Discard,
            "Discard",
            "discarded",
            "None will be delivered. This cannot be undone.",
        ),
        _ => return Err(mistake("The change must be retry or discard.")),
    };
    let [source] = dashboard.sources(field("source"))?[..] else {
        return Err(mistake("There are several sources; name one."));
    };
    let ids = fields.iter().filter(|(name, _)| name == "id").map(|(_, id)| id.parse());
    let ids: Vec<i64> =
        ids.collect::<Result<_, _>>().map_err(|_| mistake("An id is not a number."))?;
    if !(1..=Change::BATCH).contains(&ids.len()) {
        return Err(mistake("Go back and choose from 1 to 1,000 dead letters."));
    }
    let label = dashboard.label(source);

    if field("confirmed") == "yes" {
        let changed = source.operations.apply(change, &ids).await?;
        info!(source = source.name, ids = ?changed, "the dashboard {done} {}", counted(changed.len(), "dead letter"));
        let (number, left) = (changed.len().to_string(), (ids.len() - changed.len()).to_string());
        let next = link("/dead", &[("source", label), (done, &number), ("left", &left)]);
        return Ok(Redirect::to(&next).into_response());
    }

    let mut messages = source.operations.summaries(&ids).await?;
    messages.retain(|message| message.state == State::Dead);
    if messages.is_empty() {
        return Err(Problem::new(StatusCode::CONFLICT, "None of these is a dead letter any more."));
    }
    for message in &mut messages {
        dashboard.settings.redact(&mut message.last_error);
    }
    let question = format!("{verb} {}?", counted(messages.len(), "dead letter"));
    let body = html! {
        h1 { (question) }
        p { (effect) }
        form.actions method="post" action="/dead" {
            input type="hidden" name="source" value=(label);
            input type="hidden" name="change" value=(field("change"));
            @for message in &messages { input type="hidden" name="id" value=(message.id); }
            button.primary name="confirmed" value="yes" { "Yes, " (field("change")) }
            a.button href=(link("/dead", &[("source", label)])) { "Cancel" }
        }
        (results::table(label, &messages, false))
    };
    Ok(dashboard.page(&question, body).into_response())
}
