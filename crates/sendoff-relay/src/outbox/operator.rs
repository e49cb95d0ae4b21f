//! What an operator decides when the relay will not guess.

use tokio_postgres::Client;
use tokio_postgres::types::Type;
use uuid::Uuid;

use super::DatabaseError;
use crate::message::QueueName;

/// What to do about the jobs that were never seen finished at a queue's old location.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LeftBehind {
    Resend,
    Forget,
}

#[derive(Debug)]
pub struct Moved {
    pub queue: QueueName,
    pub location: String,
    pub unfinished: i64,
}

/// Lets a held queue go to its new location; with no name, every queue that waits for that.
pub async fn allow_move(
    client: &Client,
    queue: Option<&str>,
    jobs: LeftBehind,
) -> Result<Vec<Moved>, DatabaseError> {
    let forget = jobs == LeftBehind::Forget;
    let rows = client
        .query_typed(
            include_str!("sql/allow_move.sql"),
            &[(&queue, Type::TEXT), (&forget, Type::BOOL)],
        )
        .await?;
    let moved = rows.iter().map(|row| {
        Ok(Moved {
            queue: QueueName::new(row.try_get(0)?),
            location: row.try_get(1)?,
            unfinished: row.try_get(2)?,
        })
    });
    moved.collect()
}

/// Gives the database receipts of its own. Returns its new source id.
pub async fn renew_source(client: &Client) -> Result<Uuid, DatabaseError> {
    Ok(client.query_typed_one(include_str!("sql/renew_source.sql"), &[]).await?.try_get(0)?)
}
