//! The inbox with tokio-postgres.

use tokio_postgres::types::Type;
use tokio_postgres::{Client, Transaction};

use super::{CLAIM, Inbox, NEW_SNAPSHOT, SERIALIZATION_FAILURE, STILL_USABLE};
use crate::outbox::tokio_postgres::{Error, classify};

impl Inbox for &Transaction<'_> {
    type DriverError = tokio_postgres::Error;

    async fn claim(&mut self, consumer: &str, message_id: &str) -> Result<bool, Error> {
        let arguments = [(&consumer as _, Type::TEXT), (&message_id as _, Type::TEXT)];
        let row = self.query_typed_one(CLAIM, &arguments).await.map_err(classify)?;
        row.try_get(0).map_err(Error::Driver)
    }
}

impl Inbox for Transaction<'_> {
    type DriverError = tokio_postgres::Error;

    async fn claim(&mut self, consumer: &str, message_id: &str) -> Result<bool, Error> {
        Inbox::claim(&mut &*self, consumer, message_id).await
    }
}

/// Claims the message and runs `work` in one transaction. `None` means that it was done before.
///
/// If `work` fails, panics or is dropped, the claim rolls back with it, and a later attempt runs it again.
///
/// ```no_run
/// # async fn handle(client: &mut tokio_postgres::Client, event_id: &str) -> Result<(), Box<dyn std::error::Error>> {
/// sendoff::inbox::tokio_postgres::once(client, "billing", event_id, async |transaction| {
///     transaction.execute("update accounts set balance = balance + 10", &[]).await?;
///     Ok::<_, Box<dyn std::error::Error>>(())
/// })
/// .await?;
/// # Ok(())
/// # }
/// ```
pub async fn once<T, E>(
    client: &mut Client,
    consumer: &str,
    message_id: &str,
    work: impl AsyncFnOnce(&mut Transaction<'_>) -> Result<T, E>,
) -> Result<Option<T>, E>
where
    E: From<crate::Error<tokio_postgres::Error>>,
{
    let mut transaction = client.transaction().await.map_err(Error::Driver)?;
    if !claim_first(&mut transaction, consumer, message_id).await? {
        return Ok(None);
    }
    let done = work(&mut transaction).await?;
    transaction.batch_execute(STILL_USABLE).await.map_err(Error::Driver)?;
    transaction.commit().await.map_err(Error::Driver)?;
    Ok(Some(done))
}

async fn claim_first(
    transaction: &mut Transaction<'_>,
    consumer: &str,
    message_id: &str,
) -> Result<bool, Error> {
    match transaction.claim(consumer, message_id).await {
        Err(Error::Driver(error))
            if error.code().is_some_and(|state| state.code() == SERIALIZATION_FAILURE) => {}
        outcome => return outcome,
    }
    transaction.batch_execute(NEW_SNAPSHOT).await.map_err(Error::Driver)?;
    transaction.claim(consumer, message_id).await
}
