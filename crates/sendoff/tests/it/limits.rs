use serde_json::{Map, json};

use crate::database::*;

#[tokio::test]
async fn each_limit_takes_its_last_byte_and_refuses_the_next() {
    let (_postgres, client) = migrated().await;
    for (argument, limit, before, after) in [
        ("queue", 200, "é", ""),
        ("topic", 255, "é", ""),
        ("key", 1024, "é", ""),
        ("payload", 1 << 20, "\"é", "\""),
        ("options", 16384, r#"{"telemetry": {"metadata": "é"#, r#""}}"#),
        ("headers", 16384, r#"{"a": "é"#, r#""}"#),
    ] {
        let of = |bytes: usize| {
            format!("{before}{}{after}", "x".repeat(bytes - before.len() - after.len()))
        };
        assert_eq!(send_with(&client, argument, Some(&of(limit))).await, Ok(()));
        let refusal = send_with(&client, argument, Some(&of(limit + 1))).await.unwrap_err();
        assert!(refusal.starts_with(argument) && refusal.contains(&limit.to_string()), "{refusal}");
    }
}

#[tokio::test]
async fn there_may_be_64_headers() {
    let (_postgres, client) = migrated().await;
    let headers =
        |count| json!((0..count).map(|n| (format!("h{n}"), json!(""))).collect::<Map<_, _>>());
    assert_eq!(send_with(&client, "headers", Some(&headers(64).to_string())).await, Ok(()));
    let refusal = send_with(&client, "headers", Some(&headers(65).to_string())).await.unwrap_err();
    assert!(refusal.contains("more than 64 headers"), "{refusal}");
}

#[tokio::test]
async fn a_bad_argument_is_refused_by_name() {
    let (_postgres, client) = migrated().await;
    for (argument, value, expected) in [
        ("queue", None, "queue name is null"),
        ("queue", Some(""), "queue name is 0 bytes"),
        ("queue", Some("a:b"), r#"queue name "a:b""#),
        ("queue", Some("a*"), r#"queue name "a*""#),
        ("queue", Some(" a"), r#"queue name " a""#),
        ("queue", Some("a "), r#"queue name "a ""#),
        ("queue", Some("a\x1b[2J"), r#"queue name "a\u001b[2J""#),
        ("queue", Some("a\u{9b}"), r#"queue name "a?""#),
        ("topic", None, "topic is null"),
        ("topic", Some(""), "topic is 0 bytes"),
        ("payload", None, "payload is null"),
        ("options", Some("[]"), "options must be a JSON object"),
        ("headers", Some("1"), "headers must be a JSON object"),
        ("headers", Some(r#"{"a": 1}"#), r#"header "a" must be a string"#),
        ("headers", Some(r#"{"a b": ""}"#), r#"header name "a b""#),
        ("headers", Some(r#"{"": ""}"#), r#"header name """#),
        ("headers", Some(r#"{"a": "secret\r\nb: c"}"#), r#"header "a" holds a control character"#),
    ] {
        let refusal = send_with(&client, argument, value).await.unwrap_err();
        assert!(refusal.starts_with(expected) && !refusal.contains("secret"), "{refusal}");
    }
    assert!(topics(&client).await.is_empty());
    for queue in ["{emails}", "a b", "commandes-été", "it's"] {
        assert_eq!(send_with(&client, "queue", Some(queue)).await, Ok(()));
    }
}

#[tokio::test]
async fn the_payload_limit_is_a_setting_and_comes_before_parsing() {
    let (_postgres, client) = migrated().await;
    client.batch_execute("update sendoff.settings set max_payload_bytes = 4").await.unwrap();
    for payload in ["'not json'", "'12345'::json", "'12345'::jsonb"] {
        let error = failure(&client, &format!("select sendoff.send('q', 't', {payload})")).await;
        assert!(error.message().contains("over the limit of 4"), "{error}");
    }
    let error = failure(&client, "select sendoff.send('q', 't', '{')").await;
    assert_eq!(error.message(), "invalid input syntax for type json");
}

#[tokio::test]
async fn size_limit_is_held_against_the_payloads_bytes() {
    let (_postgres, client) = migrated().await;
    let send = |limit| {
        format!(r#"select sendoff.send('q', 't', '"é"', options => '{{"sizeLimit": {limit}}}')"#)
    };
    client.batch_execute(&send(4)).await.unwrap();
    client.batch_execute(&send(0)).await.unwrap();
    assert!(
        failure(&client, &send(3)).await.message().contains(r#"4 bytes, over the "sizeLimit""#)
    );
}

#[tokio::test]
async fn nesting_beyond_the_parsers_stack_is_a_clean_error() {
    let (_postgres, client) = migrated().await;
    let send = |depth| {
        format!("select sendoff.send('q', 't', repeat('[', {depth}) || repeat(']', {depth}))")
    };
    assert_eq!(failure(&client, &send(500_000)).await.message(), "stack depth limit exceeded");
    client.batch_execute(&send(5000)).await.unwrap();
    assert_eq!(topics(&client).await.len(), 1);
}
