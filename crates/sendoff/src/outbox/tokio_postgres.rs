//! Unnamed statements take one round trip, and work behind a transaction pooler.

use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Error, Row, Transaction};

use super::{Outbox, SEND, SEND_ALL, SendError, ServerError, arguments, columns};
use crate::{Message, MessageId};

impl Outbox for &Transaction<'_> {
    type DriverError = Error;

    async fn send(&mut self, message: &Message) -> Result<MessageId, SendError<Error>> {
        let arguments = arguments(0, message)?;
        id(&self.query_typed_one(SEND, &typed(&arguments, Type::TEXT)).await.map_err(classify)?)
    }

    async fn send_all(&mut self, messages: &[Message]) -> Result<Vec<MessageId>, SendError<Error>> {
        let columns = columns(messages)?;
        let rows = self.query_typed(SEND_ALL, &typed(&columns, Type::TEXT_ARRAY)).await;
        rows.map_err(classify)?.iter().map(id).collect()
    }
}

impl Outbox for Transaction<'_> {
    type DriverError = Error;

    async fn send(&mut self, message: &Message) -> Result<MessageId, SendError<Error>> {
        Outbox::send(&mut &*self, message).await
    }

    async fn send_all(&mut self, messages: &[Message]) -> Result<Vec<MessageId>, SendError<Error>> {
        Outbox::send_all(&mut &*self, messages).await
    }
}

fn typed<T: ToSql + Sync>(values: &[T; 6], of: Type) -> [(&(dyn ToSql + Sync), Type); 6] {
    values.each_ref().map(|value| (value as _, of.clone()))
}

fn id(row: &Row) -> Result<MessageId, SendError<Error>> {
    row.try_get(0).map(MessageId).map_err(SendError::Driver)
}

fn classify(error: Error) -> SendError<Error> {
    let server = error.as_db_error().map(|server| ServerError {
        code: server.code().code().into(),
        message: server.message().into(),
        hint: server.hint().map(Into::into),
    });
    SendError::classify(server, error)
}
