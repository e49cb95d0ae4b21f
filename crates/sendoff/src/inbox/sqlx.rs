//! The inbox with sqlx.

use sqlx::{Executor, PgPool, Postgres, Transaction};

use super::{CLAIM, Inbox, NEW_SNAPSHOT, SERIALIZATION_FAILURE, STILL_USABLE};
use crate::outbox::sqlx::{Error, classify};

impl Inbox for Transaction<'_, Postgres> {
    type DriverError = sqlx::Error;

    async fn claim(&mut self, consumer: &str, message_id: &str) -> Result<bool, Error> {
        let query = sqlx::query_scalar(CLAIM).persistent(false).bind(consumer).bind(message_id);
        query.fetch_one(&mut **self).await.map_err(classify)
    }
}

/// Claims the message and runs `work` in one transaction. `None` means that it was done before.
///
/// If `work` fails, panics or is dropped, the claim rolls back with it, and a later attempt runs it again.
pub async fn once<T, E>(
    pool: &PgPool,
    consumer: &str,
    message_id: &str,
    work: impl AsyncFnOnce(&mut Transaction<'_, Postgres>) -> Result<T, E>,
) -> Result<Option<T>, E>
where
    E: From<crate::Error<sqlx::Error>>,
{
    let mut transaction = pool.begin().await.map_err(Error::Driver)?;
    if !claim_first(&mut transaction, consumer, message_id).await? {
        return Ok(None);
    }
    let done = work(&mut transaction).await?;
    transaction.execute(STILL_USABLE).await.map_err(Error::Driver)?;
    transaction.commit().await.map_err(Error::Driver)?;
    Ok(Some(done))
}

async fn claim_first(
    transaction: &mut Transaction<'_, Postgres>,
    consumer: &str,
    message_id: &str,
) -> Result<bool, Error> {
    match transaction.claim(consumer, message_id).await {
        Err(Error::Driver(sqlx::Error::Database(error)))
            if error.code().is_some_and(|code| code == SERIALIZATION_FAILURE) => {}
        outcome => return outcome,
    }
    transaction.execute(NEW_SNAPSHOT).await.map_err(Error::Driver)?;
    transaction.claim(consumer, message_id).await
}
