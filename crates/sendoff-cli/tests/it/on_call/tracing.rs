//! A sender's trace reaches the worker, and the relay's spans reach a collector.

use std::time::Duration;

use sendoff_testbed::{Process, Receiver, Reply, eventually, node};
use serde_json::{Value, json};

use super::running::assert_holds;
use crate::stack::Stack;

/// Ids that are text, so that they can be found in a protobuf body.
const TRACE: &str = "the-sender-trace";
const OTHER_TRACE: &str = "some-other-trace";
const PARENT: &str = "a-parent";

fn hex(text: &str) -> String {
    text.bytes().map(|byte| format!("{byte:02x}")).collect()
}

fn traceparent(trace: &str, flags: &str) -> String {
    format!("00-{}-{}-{flags}", hex(trace), hex(PARENT))
}

fn sampled() -> Value {
    json!({ "traceparent": traceparent(TRACE, "01") })
}

async fn send(stack: &Stack, queue: &str, options: Value, headers: Value) {
    let sql = "select sendoff.send($1, 'order.paid', '\"private\"'::text, null, $2::text::jsonb, $3::text::jsonb)";
    stack.client.query(sql, &[&queue, &options.to_string(), &headers.to_string()]).await.unwrap();
}

fn relay(stack: &Stack, variables: &[(&str, &str)]) -> Process {
    Process::spawn(stack.command(&["relay"]).envs(variables.iter().copied())).unwrap()
}

/// The bytes of each span of the trace, from its trace id on.
fn spans(collector: &Receiver) -> Vec<String> {
    let bodies: String = collector.requests().into_iter().map(|request| request.body).collect();
    bodies.split(TRACE).skip(1).map(str::to_owned).collect()
}

#[tokio::test]
async fn a_workers_span_is_in_the_senders_trace_unless_the_telemetry_option_says_otherwise() {
    let mut stack = Stack::start().await;
    let (redis, postgres) = (stack.redis.url(), stack.postgres.url());
    stack.config = format!(
        "[destinations.there]\ntype = 'bullmq'\nurl = '{postgres}'\n[queues.pg]\ndestination = 'there'"
    );
    let mut workers = Vec::new();
    for [package, url, queue] in
        [["bullmq5", &redis, "five"], ["bullmq6", &redis, "six"], ["bullmq6", &postgres, "pg"]]
    {
        let mut command = node("crates/sendoff-cli/tests/it/on_call/traced_worker.mjs").unwrap();
        workers.push(Process::spawn(command.args([package, url, queue, "5"])).unwrap());
        let all = json!({
            "TraceParent": traceparent(TRACE, "01"), "TRACESTATE": "shop=1", "baggage": "user=7"
        });
        let own = json!({ "traceparent": traceparent(OTHER_TRACE, "01") }).to_string();
        send(&stack, queue, Value::Null, all).await;
        send(&stack, queue, Value::Null, Value::Null).await;
        send(&stack, queue, Value::Null, json!({ "traceparent": "\"nonsense\\" })).await;
        send(&stack, queue, json!({ "telemetry": { "metadata": own } }), sampled()).await;
        send(&stack, queue, json!({ "telemetry": { "omitContext": true } }), sampled()).await;
    }
    workers[2].wait_for_stderr("worker ready").await.unwrap();
    let _relay = stack.relay();

    let senders = json!({ "traceId": hex(TRACE), "state": "shop=1", "user": "7" });
    let expected = json!([senders, null, null, { "traceId": hex(OTHER_TRACE) }, null]);
    for mut worker in workers {
        assert!(worker.wait().await.unwrap().success());
        assert_eq!(serde_json::from_str::<Value>(&worker.stdout()).unwrap(), expected);
    }
}

#[tokio::test]
async fn each_try_of_a_sampled_message_is_a_child_span_that_is_flushed_at_exit() {
    let (collector, hook) = (Receiver::start().await.unwrap(), Receiver::start().await.unwrap());
    let mut statuses = [500].into_iter();
    hook.answer(move |_| statuses.next().unwrap_or(200));
    let stack = Stack::with_config(&format!(
        "[destinations.there]\ntype = 'webhook'\nurl = '{}'\n[queues.hooks]\ndestination = 'there'",
        hook.url()
    ))
    .await;
    let unsampled = json!({ "traceparent": traceparent(OTHER_TRACE, "00") });
    send(&stack, "jobs", Value::Null, unsampled).await;
    send(&stack, "jobs", Value::Null, Value::Null).await;
    send(&stack, "jobs", Value::Null, sampled()).await;
    send(&stack, "hooks", Value::Null, sampled()).await;
    let mut relay = relay(
        &stack,
        &[
            ("OTEL_EXPORTER_OTLP_ENDPOINT", &format!("{}/", collector.url())),
            ("OTEL_EXPORTER_OTLP_HEADERS", "api-key=sesame"),
            ("OTEL_BSP_SCHEDULE_DELAY", "3600000"),
        ],
    );
    stack.drained().await;
    assert!(collector.requests().is_empty());
    assert!(relay.terminate().await.unwrap().success());
    eventually("the spans", async || !collector.requests().is_empty()).await;

    let request = &collector.requests()[0];
    assert_eq!((&*request.path, &*request.headers["api-key"]), ("/v1/traces", "sesame"));
    assert_eq!(request.body.matches("sendoff.outcome").count(), 3);
    assert!(!request.body.contains("private") && !request.body.contains("unknown_service"));
    let spans = spans(&collector);
    // Field 4 of a span, 8 bytes long, is its parent's id.
    let parent = format!("\x22\x08{PARENT}");
    for parts in [
        ["deliver jobs", "outbox-3-", "delivered"],
        ["deliver hooks", "outbox-4-", "failed"],
        ["deliver hooks", "outbox-4-", "delivered"],
    ] {
        let span = spans.iter().find(|span| parts.iter().all(|part| span.contains(part)));
        assert_holds(span.unwrap_or_else(|| panic!("{parts:?}")), &[&parent, "order.paid"]);
    }
}

#[tokio::test]
async fn a_collector_that_fails_or_hangs_stops_neither_delivery_nor_the_exit() {
    let (stack, collector) = (Stack::start().await, Receiver::start().await.unwrap());
    collector.answer(|_| 401);
    let mut relay = relay(
        &stack,
        &[
            ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", &format!("{}/in?key=sesame", collector.url())),
            ("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000"),
            ("OTEL_BSP_SCHEDULE_DELAY", "10"),
            ("OTEL_BSP_MAX_QUEUE_SIZE", "2"),
        ],
    );
    for round in 1..=4 {
        if round == 4 {
            collector.answer(|_| Reply { after: Duration::from_secs(3600), ..200.into() });
        }
        send(&stack, "jobs", Value::Null, sampled()).await;
        eventually("an export", async || collector.requests().len() >= round).await;
    }
    for _ in 0..10 {
        send(&stack, "jobs", Value::Null, sampled()).await;
    }
    stack.drained().await;
    assert!(relay.terminate().await.unwrap().success());

    assert_eq!(collector.requests()[0].path, "/in?key=sesame");
    let log = relay.stderr();
    assert_eq!(log.matches("waiting for the collector").count(), 1, "{log}");
    assert!(log.contains("did not take the last spans") && !log.contains("sesame"), "{log}");
}

#[tokio::test]
async fn without_a_usable_endpoint_nothing_is_exported_and_messages_are_delivered() {
    const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
    let (stack, collector) = (Stack::start().await, Receiver::start().await.unwrap());
    let url = collector.url();
    for (variables, warning) in [
        (vec![(ENDPOINT, " ")], None),
        (vec![(ENDPOINT, &*url), ("OTEL_SDK_DISABLED", "TRUE")], None),
        (vec![(ENDPOINT, &*url), ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")], Some("gRPC is not")),
        (vec![(ENDPOINT, "sesame")], Some("is not an HTTP URL")),
    ] {
        let mut relay = relay(&stack, &variables);
        send(&stack, "jobs", Value::Null, sampled()).await;
        stack.drained().await;
        assert!(relay.terminate().await.unwrap().success());
        let log = relay.stderr();
        assert!(!log.contains("exporting spans") && !log.contains("sesame"), "{log}");
        assert!(warning.map_or(!log.contains("spans"), |text| log.contains(text)), "{log}");
    }
    assert!(collector.requests().is_empty());
}
