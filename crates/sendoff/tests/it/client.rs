use sendoff::{Backoff, Error, JobOptions, Message, Outbox};
use sendoff_testbed::Postgres;
use serde_json::json;

use crate::database::*;

pub fn message(topic: &str) -> Message {
    Message::new("q", topic, &json!({ "n": 1 })).unwrap()
}

pub fn full_message() -> Message {
    let options = JobOptions { backoff: Some(Backoff::exponential(5)), ..JobOptions::default() };
    message("full").key("k").options(options).header("a", "b")
}

pub const FULL_ROWS: &str = "select concat_ws('|', queue, payload, key, options, headers) from sendoff.messages where topic = 'full'";
pub const FULL_ROW: &str =
    r#"q|{"n":1}|k|{"backoff": {"type": "exponential", "delay": 5}}|{"a": "b"}"#;

#[tokio::test]
async fn a_message_shares_its_transactions_fate() {
    let (_postgres, mut client) = migrated().await;
    let mut transaction = client.transaction().await.unwrap();
    transaction.send(&message("dropped")).await.unwrap();
    drop(transaction);

    let mut transaction = client.transaction().await.unwrap();
    transaction.transaction().await.unwrap().send(&message("undone")).await.unwrap();
    transaction.send(&full_message()).await.unwrap();
    (&transaction).send_all(&[full_message()]).await.unwrap();
    transaction.commit().await.unwrap();
    assert_eq!(topics(&client).await, ["full"; 2]);
    assert_eq!(texts(&client, FULL_ROWS).await, [FULL_ROW; 2]);
}

#[tokio::test]
async fn many_messages_keep_their_order_and_their_text() {
    let (_postgres, mut client) = migrated().await;
    let payloads: Vec<String> = FRAGILE_PAYLOADS
        .iter()
        .map(ToString::to_string)
        .chain((0..1000).map(|n| n.to_string()))
        .collect();
    let messages: Vec<_> =
        payloads.iter().map(|json| Message::raw("q", "t", json).unwrap()).collect();
    let mut transaction = client.transaction().await.unwrap();
    assert_eq!(transaction.send_all(&[]).await.unwrap(), []);
    let ids = transaction.send_all(&messages).await.unwrap();
    transaction.commit().await.unwrap();

    assert_eq!(
        texts(&client, "select payload::text from sendoff.messages order by id").await,
        payloads
    );
    let stored = texts(&client, "select id::text from sendoff.messages m order by m.id").await;
    assert_eq!(ids.iter().map(ToString::to_string).collect::<Vec<_>>(), stored);
}

#[tokio::test]
async fn bad_options_or_json_leave_the_transaction_usable() {
    let (_postgres, mut client) = migrated().await;
    assert!(Message::raw("q", "t", "{} x").is_err());
    let bad =
        message("bad").options(JobOptions { job_id: Some("meta".into()), ..JobOptions::default() });
    let mut transaction = client.transaction().await.unwrap();
    let error = transaction.send_all(&[message("beside"), bad]).await.unwrap_err();
    assert!(matches!(error, Error::Options { index: 1, .. }), "{error}");
    transaction.send(&message("good")).await.unwrap();
    transaction.commit().await.unwrap();
    assert_eq!(topics(&client).await, ["good"]);
}

#[tokio::test]
async fn errors_say_what_to_do() {
    let postgres = Postgres::start().await.unwrap();
    let admin = postgres.client().await.unwrap();
    admin.batch_execute("create role app login").await.unwrap();
    let mut app = postgres.client_as("app").await.unwrap();
    let mut error =
        async || app.transaction().await.unwrap().send(&message("")).await.unwrap_err().to_string();

    assert!(error().await.contains("run `sendoff migrate`"));
    sendoff::schema::migrate(&admin).await.unwrap();
    assert!(error().await.contains("sendoff.grant_sender"));
    admin.batch_execute("select sendoff.grant_sender('app')").await.unwrap();
    assert!(error().await.contains("topic is 0 bytes. Use a topic of 1 to 255 bytes"));
}
