//! Unnamed statements take one round trip, and work behind a transaction pooler.

use tokio_postgres::types::{FromSqlOwned, ToSql, Type};
use tokio_postgres::{Row, Transaction};

use super::{Outbox, PUBLISH, SEND, SEND_ALL, arguments, columns, content};
use crate::error::ServerError;
use crate::{Message, MessageId, Subscribers};

pub(crate) type Error = crate::Error<tokio_postgres::Error>;

impl Outbox for &Transaction<'_> {
    type DriverError = tokio_postgres::Error;

    async fn send(&mut self, message: &Message) -> Result<MessageId, Error> {
        send(self.client(), message).await
    }

    async fn send_all(&mut self, messages: &[Message]) -> Result<Vec<MessageId>, Error> {
        let columns = columns(messages)?;
        let rows = self.query_typed(SEND_ALL, &typed(&columns, Type::TEXT_ARRAY)).await;
        rows.map_err(classify)?.iter().map(|row| value(row).map(MessageId)).collect()
    }

    async fn publish(&mut self, message: &Message<Subscribers>) -> Result<u32, Error> {
        let content = content(0, message)?;
        let row = self.query_typed_one(PUBLISH, &typed(&content, Type::TEXT)).await;
        value(&row.map_err(classify)?).map(i32::unsigned_abs)
    }
}

impl Outbox for Transaction<'_> {
    type DriverError = tokio_postgres::Error;

    async fn send(&mut self, message: &Message) -> Result<MessageId, Error> {
        Outbox::send(&mut &*self, message).await
    }

    async fn send_all(&mut self, messages: &[Message]) -> Result<Vec<MessageId>, Error> {
        Outbox::send_all(&mut &*self, messages).await
    }

    async fn publish(&mut self, message: &Message<Subscribers>) -> Result<u32, Error> {
        Outbox::publish(&mut &*self, message).await
    }
}

pub(crate) async fn send(
    client: &tokio_postgres::Client,
    message: &Message,
) -> Result<MessageId, Error> {
    let arguments = arguments(0, message)?;
    let row = client.query_typed_one(SEND, &typed(&arguments, Type::TEXT)).await;
    value(&row.map_err(classify)?).map(MessageId)
}

fn typed<T: ToSql + Sync, const N: usize>(
    values: &[T; N],
    of: Type,
) -> [(&(dyn ToSql + Sync), Type); N] {
    values.each_ref().map(|value| (value as _, of.clone()))
}

fn value<T: FromSqlOwned>(row: &Row) -> Result<T, Error> {
    row.try_get(0).map_err(Error::Driver)
}

pub(crate) fn classify(error: tokio_postgres::Error) -> Error {
    let server = error.as_db_error().map(|server| ServerError {
        code: server.code().code().into(),
        message: server.message().into(),
        hint: server.hint().map(Into::into),
    });
    Error::classify(server, error)
}
