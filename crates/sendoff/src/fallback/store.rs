use std::sync::Arc;

use crate::{Message, MessageId};

/// A way to PostgreSQL. For another pool, implement it by sending in a transaction and committing.
pub trait Store: Send + Sync {
    type Error;

    /// Returns once the message is committed.
    fn store(
        &self,
        message: &Message,
    ) -> impl Future<Output = Result<MessageId, Self::Error>> + Send;
}

impl<S: Store> Store for Arc<S> {
    type Error = S::Error;

    async fn store(&self, message: &Message) -> Result<MessageId, Self::Error> {
        S::store(self, message).await
    }
}

#[cfg(feature = "tokio-postgres")]
impl Store for tokio_postgres::Client {
    type Error = crate::Error<tokio_postgres::Error>;

    async fn store(&self, message: &Message) -> Result<MessageId, Self::Error> {
        crate::outbox::tokio_postgres::send(self, message).await
    }
}

#[cfg(feature = "sqlx")]
impl Store for sqlx::PgPool {
    type Error = crate::Error<sqlx::Error>;

    async fn store(&self, message: &Message) -> Result<MessageId, Self::Error> {
        use crate::Outbox;

        // Outside a transaction, a pooler could give sqlx's prepare and its execute to different backends.
        let mut transaction = self.begin().await.map_err(crate::Error::Driver)?;
        let id = transaction.send(message).await?;
        transaction.commit().await.map_err(crate::Error::Driver)?;
        Ok(id)
    }
}
