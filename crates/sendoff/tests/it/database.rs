//! A private, migrated database.

use sendoff_testbed::{Postgres, PostgresBuilder, eventually};
use tokio_postgres::Client;
use tokio_postgres::error::DbError;
use tokio_postgres::types::Type;

/// Payloads that a re-parse, or `jsonb`, would change or refuse.
pub const FRAGILE_PAYLOADS: &[&str] = &[
    r#"{"b":9007199254740993,"a":1.10}"#,
    r#""\u0000""#,
    r#""\ud800""#,
    "[1,[],{}]",
    "null",
    r#" { "e" : "👩‍👩‍👧", "e": 1E400 } "#,
];

pub async fn migrated() -> (Postgres, Client) {
    migrated_from(Postgres::builder()).await
}

pub async fn migrated_from(builder: PostgresBuilder) -> (Postgres, Client) {
    let postgres = builder.start().await.unwrap();
    let client = postgres.client().await.unwrap();
    sendoff::schema::migrate(&client).await.unwrap();
    (postgres, client)
}

/// The first column of a query, which must be text.
pub async fn texts(client: &Client, query: &str) -> Vec<String> {
    client.query(query, &[]).await.unwrap().iter().map(|row| row.get(0)).collect()
}

pub async fn topics(client: &Client) -> Vec<String> {
    texts(client, "select topic from sendoff.messages order by id").await
}

pub async fn failure(client: &Client, statement: &str) -> DbError {
    client.batch_execute(statement).await.expect_err(statement).as_db_error().unwrap().clone()
}

/// Sends a valid message with one argument replaced. A refusal comes back as its message and hint.
pub async fn send_with(client: &Client, argument: &str, value: Option<&str>) -> Result<(), String> {
    let defaults = [
        ("queue", "q"),
        ("topic", "t"),
        ("payload", "1"),
        ("key", "k"),
        ("options", "{}"),
        ("headers", "{}"),
    ];
    let values =
        defaults.map(|(name, default)| if name == argument { value } else { Some(default) });
    let parameters = values.each_ref().map(|value| (value as _, Type::TEXT));
    let send = "select sendoff.send($1, $2, $3, $4, $5::jsonb, $6::jsonb)";
    client.query_typed(send, &parameters).await.map(drop).map_err(|error| {
        let error = error.as_db_error().unwrap();
        assert_eq!(error.code().code(), "22023", "{error}");
        format!(
            "{}. {}",
            error.message().strip_prefix("sendoff.send: ").unwrap(),
            error.hint().unwrap()
        )
    })
}

pub async fn until_sessions_wait_for_locks(client: &Client, count: usize) {
    let waiting = "select pid::text from pg_locks where not granted";
    eventually("sessions wait for a lock", async || texts(client, waiting).await.len() == count)
        .await;
}
