//! Sending inside a driver's transaction.

#[cfg(feature = "sqlx")]
mod sqlx;
#[cfg(feature = "tokio-postgres")]
mod tokio_postgres;

use crate::{InvalidOptions, Message, MessageId};

/// A transaction that messages can be sent in.
///
/// Pools and bare connections do not have this trait: through them a message would commit on its own.
///
/// ```compile_fail,E0277
/// fn outbox(_: impl sendoff::Outbox) {}
/// fn bare(client: tokio_postgres::Client) { outbox(client) }
/// ```
/// ```compile_fail,E0277
/// fn outbox(_: impl sendoff::Outbox) {}
/// fn pooled(pool: sqlx::PgPool) { outbox(pool) }
/// ```
#[diagnostic::on_unimplemented(
    message = "messages are sent inside a transaction, and `{Self}` is not one",
    note = "begin a transaction, and send in it together with the writes that the message is about"
)]
pub trait Outbox: Send {
    /// The driver's error.
    type DriverError;

    /// Sends the messages in one statement. They are delivered, and their ids returned, in this order.
    fn send_all(
        &mut self,
        messages: &[Message],
    ) -> impl Future<Output = Result<Vec<MessageId>, SendError<Self::DriverError>>> + Send;

    /// Sends a message, which is delivered if this transaction commits.
    fn send(
        &mut self,
        message: &Message,
    ) -> impl Future<Output = Result<MessageId, SendError<Self::DriverError>>> + Send;
}

/// Why nothing was sent. After any variant but `Options`, PostgreSQL has aborted the transaction.
#[derive(Debug, thiserror::Error)]
pub enum SendError<E> {
    /// Found before PostgreSQL was called. `index` counts from 0.
    #[error("message {index}: {problem}. {}", problem.hint)]
    Options { index: usize, problem: InvalidOptions },
    /// `sendoff.send` refused an argument.
    #[error("{message}. {hint}")]
    Refused { message: String, hint: String },
    #[error("this database has no Sendoff schema; run `sendoff migrate`")]
    NotMigrated(#[source] E),
    #[error(
        "this role may not send; have the schema's owner run: select sendoff.grant_sender('<role>')"
    )]
    NotGranted(#[source] E),
    #[error(transparent)]
    Driver(E),
}

/// What the server said, whichever driver heard it.
struct ServerError {
    code: String,
    message: String,
    hint: Option<String>,
}

impl<E> SendError<E> {
    fn classify(server: Option<ServerError>, error: E) -> Self {
        let Some(ServerError { code, message, hint }) = server else {
            return Self::Driver(error);
        };
        match (code.as_str(), hint) {
            ("22023", Some(hint)) => Self::Refused { message, hint },
            // No such schema; no such function.
            ("3F000" | "42883", _) => Self::NotMigrated(error),
            ("42501", _) => Self::NotGranted(error),
            _ => Self::Driver(error),
        }
    }
}

const SEND: &str = "select sendoff.send($1, $2, $3, $4, $5::jsonb, $6::jsonb)";

/// PostgreSQL calls a volatile function in the select list after sorting, so ids follow `place`.
const SEND_ALL: &str = "\
    select sendoff.send(queue, topic, payload, key, options::jsonb, headers::jsonb) \
    from unnest($1, $2, $3, $4, $5, $6) with ordinality \
        as message (queue, topic, payload, key, options, headers, place) \
    order by place";

/// The arguments of `sendoff.send`, as text.
type Arguments = [Option<String>; 6];

fn arguments<E>(index: usize, message: &Message) -> Result<Arguments, SendError<E>> {
    let Message { queue, topic, payload, key, options, headers } = message;
    if let Some(options) = options {
        options.validate().map_err(|problem| SendError::Options { index, problem })?;
    }
    Ok([
        Some(queue.clone()),
        Some(topic.clone()),
        Some(payload.clone()),
        key.clone(),
        options.as_ref().map(|options| serde_json::json!(options).to_string()),
        (!headers.is_empty()).then(|| serde_json::json!(headers).to_string()),
    ])
}

/// One array for each argument.
fn columns<E>(messages: &[Message]) -> Result<[Vec<Option<String>>; 6], SendError<E>> {
    let mut columns = std::array::from_fn(|_| Vec::with_capacity(messages.len()));
    for (index, message) in messages.iter().enumerate() {
        for (column, argument) in columns.iter_mut().zip(arguments(index, message)?) {
            column.push(argument);
        }
    }
    Ok(columns)
}
