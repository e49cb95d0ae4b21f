use sendoff::{JobOptions, Message, Outbox, Subscribers};
use tokio_postgres::Client;

use crate::client::{FULL_ROW, FULL_ROWS};
use crate::database::*;

const QUEUES: &str = "select queue from sendoff.messages order by id";

async fn call(client: &Client, call: &str) -> String {
    texts(client, &format!("select sendoff.{call}::text")).await.remove(0)
}

fn full_message() -> Message<Subscribers> {
    let backoff = Some(sendoff::Backoff::exponential(5));
    let message = Message::for_subscribers("full", &serde_json::json!({ "n": 1 })).unwrap();
    message.key("k").options(JobOptions { backoff, ..JobOptions::default() }).header("a", "b")
}

#[tokio::test]
async fn only_a_star_is_special_in_a_pattern() {
    let (_postgres, client) = migrated().await;
    let cases = [
        ("order.created", "order.created", 1),
        ("order.created", "order.created.late", 0),
        ("order.created", "orderXcreated", 0),
        ("order.created", "Order.Created", 0),
        ("order.*", "order.line.added", 1),
        ("order.*", "order.", 1),
        ("order.*", "order", 0),
        ("order.*", "reorder.created", 0),
        ("*.created", "user.created", 1),
        ("*", "👩‍👩‍👧\n", 1),
        ("a_c", "abc", 0),
        ("a_c", "a_c", 1),
        ("a%", "abc", 0),
        ("a%", "a%", 1),
        ("a\\", "a\\", 1),
        ("a\\*", "a\\b", 1),
        ("a", "*", 0),
    ];
    for (pattern, topic, copies) in cases {
        client.execute("select sendoff.subscribe('q', $1)", &[&pattern]).await.unwrap();
        let row = client.query_one("select sendoff.publish($1, '1')", &[&topic]).await.unwrap();
        assert_eq!(row.get::<_, i32>(0), copies, "{pattern} against {topic}");
        client.execute("select sendoff.unsubscribe('q', $1)", &[&pattern]).await.unwrap();
    }
}

#[tokio::test]
async fn each_subscribed_queue_gets_one_copy_until_it_unsubscribes() {
    let (_postgres, client) = migrated().await;
    for subscription in ["'b', 'order.*'", "'b', '*'", "'a', 'order.paid'", "'c', 'user.*'"] {
        assert_eq!(call(&client, &format!("subscribe({subscription})")).await, "true");
    }
    assert_eq!(call(&client, "subscribe('b', '*')").await, "false");
    assert_eq!(call(&client, "publish('order.paid', '1'::json)").await, "2");
    assert_eq!(texts(&client, QUEUES).await, ["a", "b"]);

    // A column of the caller's may have a collation of its own.
    let leave = r#"select sendoff.unsubscribe(name, 'order.paid')::text
                   from (values ('a' collate "POSIX")) as names (name)"#;
    assert_eq!(texts(&client, leave).await, ["true"]);
    assert_eq!(texts(&client, leave).await, ["false"]);
    assert_eq!(call(&client, "unsubscribe('b', '*')").await, "true");
    assert_eq!(call(&client, "publish('order.paid', '1'::jsonb)").await, "1");
    assert_eq!(texts(&client, QUEUES).await, ["a", "b", "b"]);
}

#[tokio::test]
async fn a_topic_without_a_subscriber_is_reported() {
    let (postgres, client) = migrated().await;
    assert_eq!(call(&client, "publish('lonely', '1')").await, "0");
    assert_eq!(topics(&client).await, [""; 0]);
    let warning = r#"WARNING:  sendoff.publish: no queue subscribes to topic "lonely""#;
    sendoff_testbed::eventually("the warning", async || postgres.log().contains(warning)).await;
}

#[tokio::test]
async fn a_message_gets_the_same_verdict_with_or_without_a_subscriber() {
    let (_postgres, client) = migrated().await;
    let refused = [
        ("null, '1'", "topic is null"),
        ("repeat('t', 256), '1'", "topic is 256 bytes"),
        ("'t', null", "payload is null"),
        ("'t', '{'", "invalid input syntax for type json"),
        ("'t', '1', repeat('k', 1025)", "key is 1025 bytes"),
        (r#"'t', '1', options => '{"jobid": "a"}'"#, r#"option "jobid""#),
        ("'t', '1', options => '[]'", "options must be a JSON object"),
        (r#"'t', '1', headers => '{"a": 1}'"#, "must be a string"),
    ];
    for copies in ["0", "1"] {
        for (arguments, reason) in refused {
            let error = failure(&client, &format!("select sendoff.publish({arguments})")).await;
            assert!(error.message().contains(reason), "{arguments}: {error}");
        }
        for absent in ["null", "'null'", "'{}'", r#"'{"delay": null}'"#] {
            let publish = format!("publish('t', '1', null, {absent}, {absent})");
            assert_eq!(call(&client, &publish).await, copies);
        }
        call(&client, "subscribe('q', '*')").await;
    }
    let bare = "select topic from sendoff.messages where options is null and headers is null";
    assert_eq!(texts(&client, bare).await, ["t"; 4]);
}

#[tokio::test]
async fn a_bad_subscription_is_refused() {
    let (_postgres, client) = migrated().await;
    for (arguments, reason) in [
        ("'a:b', 't'", r#"queue name "a:b" is not allowed"#),
        ("'q', ''", "pattern is 0 bytes"),
        ("'q', null", "pattern is null"),
    ] {
        let error = failure(&client, &format!("select sendoff.subscribe({arguments})")).await;
        assert_eq!(error.message(), format!("sendoff.subscribe: {reason}"));
    }
}

#[tokio::test]
async fn copies_share_their_transactions_fate_and_keep_their_text() {
    let (_postgres, mut client) = migrated().await;
    call(&client, "subscribe('q', '*')").await;
    let mut transaction = client.transaction().await.unwrap();
    assert_eq!(transaction.publish(&full_message()).await.unwrap(), 1);
    transaction.rollback().await.unwrap();

    let mut transaction = client.transaction().await.unwrap();
    transaction.publish(&full_message()).await.unwrap();
    for json in FRAGILE_PAYLOADS {
        transaction.publish(&Message::raw_for_subscribers("raw", *json).unwrap()).await.unwrap();
    }
    transaction.commit().await.unwrap();
    assert_eq!(texts(&client, FULL_ROWS).await, [FULL_ROW]);
    let raw = "select payload::text from sendoff.messages where topic = 'raw' order by id";
    assert_eq!(texts(&client, raw).await, FRAGILE_PAYLOADS);
}

#[cfg(feature = "sqlx")]
#[tokio::test]
async fn copies_share_a_sqlx_transactions_fate() {
    let (postgres, client) = migrated().await;
    call(&client, "subscribe('q', '*')").await;
    let pool = sqlx::PgPool::connect(&postgres.url()).await.unwrap();
    pool.begin().await.unwrap().publish(&full_message()).await.unwrap();
    let mut transaction = pool.begin().await.unwrap();
    assert_eq!(transaction.publish(&full_message()).await.unwrap(), 1);
    transaction.commit().await.unwrap();
    assert_eq!(texts(&client, FULL_ROWS).await, [FULL_ROW]);
}
