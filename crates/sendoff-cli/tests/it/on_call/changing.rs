//! `dead`, `replay`, and `queue pause`.

use std::io::Write;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use sendoff_testbed::{BullMq, Worker};
use serde_json::json;

use super::running::assert_holds;
use crate::stack::{Stack, numbers, ran};

#[tokio::test]
async fn dead_letters_are_listed_retried_in_batches_and_discarded() {
    let mut stack = Stack::with_config("[queues.orders]\njob_options = { sizeLimit = 1 }").await;
    stack.send("orders", 1..=2500, "{}").await;
    let mut relay = stack.relay();
    stack.drained().await;
    assert_holds(&stack.run(0, &["dead", "list"]).await, &["2500", "sizeLimit", "There are more"]);
    relay.terminate().await.unwrap();

    assert_holds(&stack.run(2, &["dead", "retry"]).await, &["--all"]);
    assert_holds(
        &stack.run(2, &["dead", "discard", "--all"]).await,
        &["2,500 dead letters", "--yes"],
    );
    assert_holds(
        &stack.run(0, &["dead", "discard", "--all", "--dry-run"]).await,
        &["would discard 2,500", "and 2,490 more"],
    );
    assert_holds(&stack.run(1, &["dead", "discard", "1", "9999"]).await, &["no message \"9999\""]);
    assert_eq!(stack.count("dead").await, 2500);

    // The receipt still lists the last batch as refused when this relay starts.
    stack.run(0, &["dead", "retry", "2500"]).await;
    stack.config.clear();
    let _relay = stack.relay();
    stack.drained().await;
    assert_eq!(stack.waiting("orders").await, [2500]);

    stack.run(0, &["dead", "discard", "1"]).await;
    let result = stack.json(&["dead", "retry", "--queue", "orders", "--yes"]).await;
    assert_eq!(result, json!({ "dry_run": false, "matched": 2498, "changed": 2498 }));
    stack.drained().await;
    assert_eq!(stack.waiting("orders").await[1..], numbers(2..=2499));
    assert_holds(&stack.run(1, &["dead", "retry", "1"]).await, &["is discarded"]);
}

#[tokio::test]
async fn a_bulk_change_waits_for_a_yes_at_the_terminal() {
    let stack = Stack::start().await;
    stack.send("orders", 1..=3, "{}").await;
    stack.sql("update sendoff.messages set state = 'dead'").await;
    for (answer, dead) in [("\n", 3), ("Y\n", 0)] {
        let keyboard = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
        let terminal =
            std::fs::File::open(ptsname(&keyboard, []).unwrap().to_str().unwrap()).unwrap();
        let mut keyboard = std::fs::File::from(keyboard);
        keyboard.write_all(answer.as_bytes()).unwrap();
        let output = stack.command(&["dead", "discard", "--all"]).stdin(terminal).output().unwrap();
        assert_holds(&String::from_utf8_lossy(&output.stderr), &["discard 3 dead letters? [y/N]"]);
        assert_eq!((stack.count("dead").await, output.status.success()), (dead, dead == 0));
    }

    let mut stack = stack;
    stack.config = "[relay]\nretention = '0s'".into();
    stack.send("orders", 4..=4, "{}").await;
    let _relay = stack.relay();
    stack.until("not exists (select from sendoff.messages where id <= 3)").await;
}

#[tokio::test]
async fn a_replayed_message_runs_again_although_its_job_is_retained() {
    let stack = Stack::start().await;
    stack.send("orders", 1..=1, "{}").await;
    stack
        .send("orders", 2..=2, r#"{"jobId": "two", "deduplication": {"id": "d", "ttl": 3600000}}"#)
        .await;
    stack.send("orders", 3..=3, "{}").await;
    stack
        .sql("update sendoff.messages set created_at = now() - interval '2 days' where id = 1")
        .await;
    let (_relay, worker) =
        (stack.relay(), Worker::start(BullMq::V5, &stack.redis.url(), "orders").await.unwrap());
    worker.wait_for(3).await.unwrap();

    for jobs in [5, 7] {
        stack.drained().await;
        let words = stack
            .run(0, &["replay", "--queue", "orders", "--topic", "test", "--since", "1d", "--yes"])
            .await;
        assert_holds(&words, &["replayed 2 delivered messages"]);
        worker.wait_for(jobs).await.unwrap();
    }
    assert_eq!(ran(&worker.jobs().unwrap()), [1, 2, 3, 2, 3, 2, 3]);
}

#[tokio::test]
async fn a_queue_is_paused_by_its_right_name() {
    let stack = Stack::start().await;
    stack.send("orders", 1..=1, "{}").await;
    assert_holds(
        &stack.run(1, &["queue", "pause", "order"]).await,
        &["there is no queue", "--new"],
    );
    assert_eq!(stack.json(&["queue", "pause", "orders"]).await["changed"], true);
    let _relay = stack.relay();
    stack.send("emails", 1..=1, "{}").await;
    stack.until("exists (select from sendoff.messages where state = 'delivered')").await;
    let orders = &stack.json(&["status"]).await["queues"][1];
    assert_eq!((&orders["paused"], &orders["pending"]), (&json!(true), &json!(1)));
    assert_holds(&stack.run(0, &["queue", "resume", "orders"]).await, &["is resumed"]);
    stack.drained().await;
}
