use std::time::{SystemTime, UNIX_EPOCH};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use sendoff::{Backoff, JobOptions};
use serde_json::{Value, json};
use tokio_postgres::Client;

use crate::database::*;

/// The verdict of SQL, having checked that Rust shares it and reads what SQL stores.
async fn verdict(client: &Client, options: &Value) -> Result<(), String> {
    let in_sql = send_with(client, "options", Some(&options.to_string())).await;
    let in_rust = serde_json::from_value::<JobOptions>(options.clone());
    assert_eq!(in_sql.is_ok(), in_rust.is_ok(), "{options}: {in_sql:?} against {in_rust:?}");
    if let Ok(typed) = in_rust {
        assert_eq!(typed.validate(), Ok(()));
        let stored = "select (coalesce(options, '{}') = $1::text::jsonb) from sendoff.messages order by id desc limit 1";
        let same: bool =
            client.query_one(stored, &[&json!(typed).to_string()]).await.unwrap().get(0);
        assert!(same, "{options} was read as {typed:?}");
    }
    in_sql
}

#[tokio::test]
async fn a_wrong_option_is_refused_by_name_in_the_same_words() {
    let (_postgres, client) = migrated().await;
    for (options, expected) in [
        (
            json!({"repeat": {"every": 1}}),
            r#""repeat" is not supported. Supported here: attempts, backoff"#,
        ),
        (json!({"jobid": "a"}), r#"Did you mean "jobId"?"#),
        (json!({"remove_on_fail": true}), r#"Did you mean "removeOnFail"?"#),
        (json!({"deduplication": {"id": "a", "TTL": 1}}), r#"Did you mean "deduplication.ttl"?"#),
        (
            json!({"deduplication": {"id": "a", "keepLastIfActive": true}}),
            r#""deduplication.keepLastIfActive""#,
        ),
        (json!({"deduplication": {"ttl": 1}}), r#""deduplication" needs "id""#),
        (json!({"deduplication": {"id": ""}}), r#""deduplication.id" is empty"#),
        (json!({"backoff": {"delay": 1}}), r#""backoff" needs "type""#),
        (
            json!({"backoff": {"type": "fixed", "jitter": 1.01}}),
            r#""backoff.jitter" must be from 0 to 1"#,
        ),
        (json!({"removeOnComplete": {"limit": 1}}), r#"needs "count" or "age""#),
        (json!({"attempts": "3"}), r#""attempts" cannot be of type string. Its type is number."#),
        (json!({"attempts": -1}), r#""attempts" must be a whole number"#),
        (json!({"priority": 1.5}), r#""priority" must be a whole number from 0 to 2097151"#),
        (json!({"jobId": 5}), r#""jobId" cannot be of type number"#),
    ] {
        let refusal = verdict(&client, &options).await.unwrap_err();
        assert!(refusal.contains(expected), "{refusal}");
        assert_eq!(serde_json::from_value::<JobOptions>(options).unwrap_err().to_string(), refusal);
    }
}

#[tokio::test]
async fn each_range_ends_where_it_says() {
    let (_postgres, client) = migrated().await;
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64;
    let (last_due_time, hour) = ((1 << 41) - 1u64, 3_600_000);
    let longest_delay = last_due_time.saturating_sub(now).max(365 * 24 * hour);
    let metadata = |bytes| json!({"lifo": true, "telemetry": {"metadata": "x".repeat(bytes)}});
    for (last, next) in [
        (json!({"priority": 2_097_151}), json!({"priority": 2_097_152})),
        (json!({"attempts": i32::MAX}), json!({"attempts": 1u32 << 31})),
        (json!({"backoff": last_due_time}), json!({"backoff": last_due_time + 1})),
        (json!({"delay": longest_delay - hour}), json!({"delay": longest_delay + hour})),
        (metadata(16339), metadata(16340)),
    ] {
        assert_eq!(verdict(&client, &last).await, Ok(()));
        assert!(verdict(&client, &next).await.is_err(), "{next}");
    }
}

#[test]
fn values_that_json_or_postgres_cannot_hold_are_refused() {
    let backoff =
        Some(Backoff::Strategy { name: "fixed".into(), delay: None, jitter: Some(f64::NAN) });
    assert!(JobOptions { backoff, ..JobOptions::default() }.validate().is_err());
    assert!(JobOptions { job_id: Some("a\0".into()), ..JobOptions::default() }.validate().is_err());
}

fn anything() -> BoxedStrategy<Value> {
    let values = json!([
        null,
        true,
        0,
        1,
        -1,
        0.5,
        2.0,
        2_097_152,
        2_147_483_648u64,
        1e20,
        "",
        "a",
        "7",
        "a:b",
        [],
        {}
    ]);
    select(values.as_array().unwrap().clone()).boxed()
}

/// Mostly fitting fields, with the odd wrong name or value.
fn object(fields: Vec<(&'static str, BoxedStrategy<Value>)>) -> BoxedStrategy<Value> {
    let fields: Vec<_> = fields
        .into_iter()
        .map(|(name, fitting)| {
            prop_oneof![
                30 => Just(None),
                30 => fitting.prop_map(move |value| Some((name.to_owned(), value))),
                4 => anything().prop_map(move |value| Some((name.to_owned(), value))),
                1 => anything().prop_map(move |value| Some((name.to_uppercase(), value))),
            ]
        })
        .collect();
    fields.prop_map(|fields| Value::Object(fields.into_iter().flatten().collect())).boxed()
}

fn options() -> BoxedStrategy<Value> {
    let number = || (0..5000).prop_map(Value::from).boxed();
    let flag = || any::<bool>().prop_map(Value::from).boxed();
    let text = || "[a-c0é\"\\\\]{1,4}".prop_map(Value::from).boxed();
    let jitter = (0..=4).prop_map(|quarters| json!(f64::from(quarters) / 4.0)).boxed();
    let backoff = object(vec![("type", text()), ("delay", number()), ("jitter", jitter)]);
    let keep = object(vec![("count", number()), ("age", number()), ("limit", number())]);
    let removal = prop_oneof![flag(), number(), keep].boxed();
    object(vec![
        ("jobId", text()),
        ("delay", number()),
        ("priority", number()),
        ("lifo", flag()),
        ("attempts", number()),
        ("backoff", prop_oneof![number(), backoff].boxed()),
        ("removeOnComplete", removal.clone()),
        ("removeOnFail", removal),
        ("keepLogs", number()),
        ("stackTraceLimit", number()),
        ("sizeLimit", number()),
        (
            "deduplication",
            object(vec![
                ("id", text()),
                ("ttl", number()),
                ("extend", flag()),
                ("replace", flag()),
            ]),
        ),
        ("telemetry", object(vec![("metadata", text()), ("omitContext", flag())])),
    ])
}

#[tokio::test]
async fn sql_and_rust_agree_on_random_options() {
    let (_postgres, client) = migrated().await;
    let (strategy, mut runner) = (options(), TestRunner::deterministic());
    let mut accepted = 0;
    for _ in 0..1500 {
        let options = strategy.new_tree(&mut runner).unwrap().current();
        accepted += u32::from(verdict(&client, &options).await.is_ok());
    }
    assert!((150..1350).contains(&accepted), "{accepted} accepted: one side is barely tested");
}
