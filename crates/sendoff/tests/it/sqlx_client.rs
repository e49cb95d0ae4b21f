use sendoff::{Error, Message, Outbox};
use sqlx::PgPool;

use crate::client::{FULL_ROW, FULL_ROWS, full_message, message};
use crate::database::*;

#[tokio::test]
async fn messages_share_a_sqlx_transactions_fate() {
    let (postgres, client) = migrated().await;
    let pool = PgPool::connect(&postgres.url()).await.unwrap();
    let mut transaction = pool.begin().await.unwrap();
    transaction.send(&message("rolled back")).await.unwrap();
    let refusal = transaction.send(&message("")).await.unwrap_err();
    assert!(matches!(refusal, Error::Refused { .. }), "{refusal}");
    transaction.rollback().await.unwrap();

    let mut messages = vec![full_message()];
    messages.extend(FRAGILE_PAYLOADS.iter().map(|json| Message::raw("q", "raw", *json).unwrap()));
    let mut transaction = pool.begin().await.unwrap();
    let first = transaction.send(&full_message()).await.unwrap();
    let rest = transaction.send_all(&messages).await.unwrap();
    transaction.commit().await.unwrap();

    assert!(rest.len() == messages.len() && rest.is_sorted() && first < rest[0]);
    assert_eq!(texts(&client, FULL_ROWS).await, [FULL_ROW; 2]);
    let others = "select payload::text from sendoff.messages where topic <> 'full' order by id";
    assert_eq!(texts(&client, others).await, FRAGILE_PAYLOADS);
}
