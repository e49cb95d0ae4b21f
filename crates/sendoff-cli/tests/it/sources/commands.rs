use serde_json::{Value, json};

use super::{list, sendoff};
use crate::stack::Stack;

#[tokio::test]
async fn migrate_reports_each_source_and_goes_on_past_one_that_fails() {
    let mut stack = Stack::start().await;
    let port = stack.postgres.port();
    stack.sql("create database eu").await;
    list(&mut stack, "gone", port);
    list(&mut stack, "eu", port);

    let (code, out, _) = sendoff(&stack, &["migrate", "--check", "--json"]).await;
    let report: Value = serde_json::from_str(&out).unwrap();
    let entries = report["sources"].as_array().unwrap().iter();
    let seen: Value =
        entries.map(|e| json!([e["source"], e["status"], e["error"].is_string()])).collect();
    let expected =
        json!([["default", "current", false], ["gone", null, true], ["eu", "missing", false]]);
    assert_eq!((code, seen), (1, expected));

    let (code, out, errors) = sendoff(&stack, &["migrate"]).await;
    assert_eq!(code, 1);
    assert!(
        out.contains("default: the sendoff schema is up") && out.contains("eu: created"),
        "{out}"
    );
    assert!(errors.contains("source gone failed") && errors.contains("does not exist"), "{errors}");
    assert_eq!(sendoff(&stack, &["migrate", "--check", "--source", "eu"]).await.0, 0);

    let (code, _, errors) = sendoff(&stack, &["source", "renew"]).await;
    assert_eq!(code, 2);
    assert!(errors.contains("add --source with one of: default, gone, eu"), "{errors}");
}
