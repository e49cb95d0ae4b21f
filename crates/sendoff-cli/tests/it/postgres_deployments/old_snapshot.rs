//! While an old snapshot keeps vacuum from removing delivered messages' index entries.

use sendoff_testbed::{Process, eventually};
use tokio_postgres::Client;

use super::progress::heartbeats;
use crate::stack::{Stack, numbers};

const CONFIG: &str = "[relay]\nlease = '2s'\ntimeout = '30s'\npoll_interval = '20ms'";

/// Scans of the pending index so far, and the entries and blocks that they read.
async fn index_use(stack: &Stack) -> Vec<i64> {
    let counters = "select array[idx_scan, idx_tup_read, idx_blks_hit + idx_blks_read] \
                    from pg_stat_user_indexes as s join pg_statio_user_indexes using (indexrelid) \
                    where s.indexrelname = 'messages_pending'";
    stack.value(counters).await
}

/// Delivers under an open snapshot, then waits until polls and discovery read none of that history.
async fn idle_after(stack: &Stack, deliveries: i32) -> (Client, Process) {
    let snapshot = stack.postgres.client().await.unwrap();
    snapshot.batch_execute("begin isolation level repeatable read; select 1").await.unwrap();
    stack.send("orders", 1..=deliveries, "null").await;
    let relay = stack.relay();
    let last = format!("select state = 'delivered' from sendoff.messages where id = {deliveries}");
    stack.until(&last).await;

    // Backends report their counters late, so the first stretches still hold some of the drain.
    eventually("idle scans that read one path down the index", async || {
        let before = index_use(stack).await;
        heartbeats(stack, 6).await;
        let after = index_use(stack).await;
        let [scans, entries, blocks] = [0, 1, 2].map(|n| after[n] - before[n]);
        // Discovery alone makes two scans a heartbeat.
        scans >= 30 && entries == 0 && blocks <= 5 * scans
    })
    .await;
    (snapshot, relay)
}

#[tokio::test]
async fn an_idle_relay_reads_none_of_50_000_deliveries() {
    let stack = Stack::with_config(CONFIG).await;
    let _running = idle_after(&stack, 50_000).await;

    // The history is there for a plain poller to wade through.
    stack.sql("begin; set local enable_seqscan = off").await;
    let poll = "select from sendoff.messages where state = 'pending' and due_at is null \
                order by queue, id limit 1";
    stack.sql(poll).await;
    let read = "select pg_stat_get_xact_tuples_returned('sendoff.messages_pending'::regclass)";
    assert!(stack.value::<i64>(read).await >= 50_000);
    stack.sql("commit").await;

    stack.send("orders", 50_001..=50_001, "null").await;
    stack.drained().await;
    assert!(stack.waiting("orders").await == numbers(1..=50_001));
}

/// It waits for the full scan, which comes every 30 seconds.
#[tokio::test]
async fn a_row_made_pending_by_hand_below_the_floor_is_found() {
    let stack = Stack::with_config(CONFIG).await;
    let _running = idle_after(&stack, 3).await;
    stack.sql("update sendoff.messages set state = 'pending', published_at = null, suffix = 'again' where id = 1").await;
    stack.drained().await;
    assert_eq!(stack.waiting("orders").await, [1, 2, 3, 1]);
}
