//! Real `Worker`s and `QueueEvents` act on our jobs' options.

use sendoff_testbed::{BullMq, eventually};
use serde_json::{Value, json};

use super::{for_both_versions, scenario};
use crate::stack::Stack;

for_both_versions!(
    jobs_run_in_the_order_of_lifo_and_priority,
    a_delay_counts_from_the_send,
    workers_and_listeners_act_on_each_option,
    a_sleeping_worker_is_woken_by_each_kind_of_job,
);

/// Sends a job that fails its first `failures` runs.
async fn send(stack: &Stack, id: &str, failures: u32, mut options: Value) {
    options["jobId"] = id.into();
    let sql = "select sendoff.send('q', 'test', $1::text, options => $2::text::jsonb)";
    let payload = json!({ "failures": failures }).to_string();
    stack.client.query(sql, &[&payload, &options.to_string()]).await.unwrap();
}

async fn deliver_and_work(stack: &Stack, version: BullMq, count: usize) -> Value {
    let _relay = stack.relay();
    stack.drained().await;
    scenario(stack, version, "work", json!({ "count": count })).await
}

fn order(report: &Value) -> Vec<&str> {
    report["runs"].as_array().unwrap().iter().map(|run| run["id"].as_str().unwrap()).collect()
}

fn runs<'a>(report: &'a Value, id: &str) -> Vec<&'a Value> {
    report["runs"].as_array().unwrap().iter().filter(|run| run["id"] == id).collect()
}

async fn jobs_run_in_the_order_of_lifo_and_priority(version: BullMq) {
    let stack = Stack::start().await;
    for (id, options) in [
        ("last", json!({ "priority": 2_097_151 })),
        ("low-1", json!({ "priority": 9 })),
        ("plain-1", json!({})),
        ("lifo-1", json!({ "lifo": true })),
        ("high", json!({ "priority": 1 })),
        ("low-0", json!({ "priority": 9 })),
        ("plain-2", json!({})),
        ("lifo-2", json!({ "lifo": true })),
    ] {
        send(&stack, id, 0, options).await;
    }
    assert_eq!(
        order(&deliver_and_work(&stack, version, 8).await),
        ["lifo-2", "lifo-1", "plain-1", "plain-2", "high", "low-1", "low-0", "last"]
    );
}

async fn a_delay_counts_from_the_send(version: BullMq) {
    let stack = Stack::start().await;
    send(&stack, "overdue", 0, json!({ "delay": 3_600_000 })).await;
    stack.sql("update sendoff.messages set created_at = created_at - interval '1 hour'").await;
    send(&stack, "later", 0, json!({ "delay": 3_600_000 })).await;
    send(&stack, "soon", 0, json!({ "delay": 1500 })).await;
    let sent: i64 = stack
        .value("select floor(extract(epoch from max(created_at)) * 1000)::bigint from sendoff.messages")
        .await;

    let report = deliver_and_work(&stack, version, 2).await;
    assert_eq!(order(&report), ["overdue", "soon"]);
    assert!(runs(&report, "soon")[0]["at"].as_i64().unwrap() >= sent + 1500, "{report}");
    assert_eq!(report["kept"]["later"]["state"], "delayed");
}

async fn workers_and_listeners_act_on_each_option(version: BullMq) {
    let stack = Stack::start().await;
    let backoff = json!({ "type": "exponential", "delay": 100 });
    let telemetry = json!({ "metadata": "{\"traceparent\":\"00-ab\"}", "omitContext": true });
    for (id, failures, options) in [
        ("retried", 2, json!({ "attempts": 3, "backoff": backoff })),
        ("exhausted", 9, json!({ "attempts": 3, "stackTraceLimit": 2 })),
        ("done-and-gone", 0, json!({ "removeOnComplete": true })),
        ("failed-and-gone", 9, json!({ "removeOnFail": true })),
        ("logged", 0, json!({ "keepLogs": 2 })),
        ("logged", 0, json!({})),
        ("traced", 0, json!({ "telemetry": telemetry, "deduplication": { "id": "d" } })),
        ("dropped", 0, json!({ "deduplication": { "id": "d" } })),
    ] {
        send(&stack, id, failures, options).await;
    }
    let report = deliver_and_work(&stack, version, 6).await;
    let (kept, events) = (&report["kept"], &report["events"]);

    let at: Vec<_> =
        runs(&report, "retried").iter().map(|run| run["at"].as_i64().unwrap()).collect();
    assert!(at.len() == 3 && at[1] - at[0] >= 100 && at[2] - at[1] >= 200, "{at:?}");
    assert_eq!(
        events["retried"],
        json!(["added", "waiting", "delayed", "waiting", "delayed", "waiting", "completed"])
    );
    assert_eq!(runs(&report, "exhausted").len(), 3);
    assert_eq!(kept["exhausted"]["state"], "failed");
    assert_eq!(kept["exhausted"]["traces"], 2);
    for (id, end) in [("done-and-gone", "completed"), ("failed-and-gone", "failed")] {
        assert_eq!(events[id], json!(["added", "waiting", end]));
        assert_eq!(kept[id], Value::Null);
    }
    assert_eq!(kept["logged"]["logs"], json!(["two", "three"]));
    assert_eq!(events["logged"], json!(["added", "waiting", "duplicated", "completed"]));
    assert_eq!(runs(&report, "traced")[0]["telemetry"], telemetry);
    assert_eq!(events["traced"], json!(["added", "waiting", "deduplicated", "completed"]));
    assert!(runs(&report, "dropped").is_empty());
    assert!(!stack.ask::<bool>(&["EXISTS", "bull:q:de:d"]).await, "finishing frees the id");
}

async fn a_sleeping_worker_is_woken_by_each_kind_of_job(version: BullMq) {
    let stack = Stack::start().await;
    let _relay = stack.relay();
    let kinds = ["{}", r#"{"priority": 3}"#, r#"{"lifo": true}"#, r#"{"delay": 50}"#];
    let sending = async {
        for (done, options) in kinds.into_iter().enumerate() {
            eventually("the worker to finish and sleep", async || {
                stack.ask::<usize>(&["ZCARD", "bull:q:completed"]).await == done
                    && (stack.ask::<String>(&["CLIENT", "LIST"]).await.lines())
                        .any(|client| client.contains("flags=b") && client.contains("cmd=bzpopmin"))
            })
            .await;
            stack.send("q", 1..=1, options).await;
        }
    };
    let working = scenario(&stack, version, "work", json!({ "count": kinds.len() }));
    let (report, ()) = tokio::join!(working, sending);
    assert_eq!(order(&report).len(), kinds.len());
}
