//! Statements are not cached, because a transaction pooler would lose them.

use sqlx::postgres::PgDatabaseError;
use sqlx::{Postgres, Transaction};

use super::{Outbox, PUBLISH, SEND, SEND_ALL, arguments, columns, content};
use crate::error::ServerError;
use crate::{Message, MessageId, Subscribers};

pub(crate) type Error = crate::Error<sqlx::Error>;

impl Outbox for Transaction<'_, Postgres> {
    type DriverError = sqlx::Error;

    async fn send(&mut self, message: &Message) -> Result<MessageId, Error> {
        let mut query = sqlx::query_scalar(SEND).persistent(false);
        for argument in arguments(0, message)? {
            query = query.bind(argument);
        }
        query.fetch_one(&mut **self).await.map(MessageId).map_err(classify)
    }

    async fn send_all(&mut self, messages: &[Message]) -> Result<Vec<MessageId>, Error> {
        let mut query = sqlx::query_scalar(SEND_ALL).persistent(false);
        for column in columns(messages)? {
            query = query.bind(column);
        }
        let ids = query.fetch_all(&mut **self).await.map_err(classify)?;
        Ok(ids.into_iter().map(MessageId).collect())
    }

    async fn publish(&mut self, message: &Message<Subscribers>) -> Result<u32, Error> {
        let mut query = sqlx::query_scalar(PUBLISH).persistent(false);
        for argument in content(0, message)? {
            query = query.bind(argument);
        }
        query.fetch_one(&mut **self).await.map(i32::unsigned_abs).map_err(classify)
    }
}

pub(crate) fn classify(error: sqlx::Error) -> Error {
    let server = error.as_database_error().and_then(|error| error.try_downcast_ref());
    let server = server.map(|server: &PgDatabaseError| ServerError {
        code: server.code().into(),
        message: server.message().into(),
        hint: server.hint().map(Into::into),
    });
    Error::classify(server, error)
}
