//! Statements are not cached, because a transaction pooler would lose them.

use sqlx::postgres::PgDatabaseError;
use sqlx::{Error, Postgres, Transaction};

use super::{Outbox, SEND, SEND_ALL, SendError, ServerError, arguments, columns};
use crate::{Message, MessageId};

impl Outbox for Transaction<'_, Postgres> {
    type DriverError = Error;

    async fn send(&mut self, message: &Message) -> Result<MessageId, SendError<Error>> {
        let mut query = sqlx::query_scalar(SEND).persistent(false);
        for argument in arguments(0, message)? {
            query = query.bind(argument);
        }
        query.fetch_one(&mut **self).await.map(MessageId).map_err(classify)
    }

    async fn send_all(&mut self, messages: &[Message]) -> Result<Vec<MessageId>, SendError<Error>> {
        let mut query = sqlx::query_scalar(SEND_ALL).persistent(false);
        for column in columns(messages)? {
            query = query.bind(column);
        }
        let ids = query.fetch_all(&mut **self).await.map_err(classify)?;
        Ok(ids.into_iter().map(MessageId).collect())
    }
}

fn classify(error: Error) -> SendError<Error> {
    let server = error.as_database_error().and_then(|error| error.try_downcast_ref());
    let server = server.map(|server: &PgDatabaseError| ServerError {
        code: server.code().into(),
        message: server.message().into(),
        hint: server.hint().map(Into::into),
    });
    SendError::classify(server, error)
}
