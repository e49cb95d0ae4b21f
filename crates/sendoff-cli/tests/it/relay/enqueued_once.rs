//! Promise 3: no crash or time-out of a relay makes a second job.

use sendoff_testbed::Worker;

use super::interruption::{
    BlockedMark, PATIENT, REMOVED, idle_behind_proxy, ran_and_removed, worker,
};
use crate::stack::{BRISK, Stack, numbers, ran};

pub async fn assert_each_ran_once(stack: &Stack, worker: Worker, last: i32) {
    stack.drained().await;
    ran_and_removed(stack, &worker, last as usize).await;
    assert_eq!(ran(&worker.stop().await.unwrap()), numbers(1..=last));
    assert_eq!(stack.count("delivered").await, i64::from(last));
    assert_eq!(stack.value::<i32>("select max(attempts) from sendoff.messages").await, 1);
}

#[tokio::test]
async fn a_batch_sent_again_after_a_broken_connection_adds_nothing() {
    let stack = Stack::with_config(PATIENT).await;
    let (_relay, proxy, worker) = idle_behind_proxy(&stack).await;
    proxy.drop_replies(true);
    stack.send("orders", 2..=30, REMOVED).await;
    ran_and_removed(&stack, &worker, 11).await;
    assert_eq!(stack.count("pending").await, 29);

    proxy.cut();
    proxy.drop_replies(false);
    assert_each_ran_once(&stack, worker, 30).await;
}

#[tokio::test]
async fn a_reply_that_never_comes_makes_no_second_job() {
    let stack = Stack::with_config(BRISK).await;
    let (_relay, proxy, worker) = idle_behind_proxy(&stack).await;
    proxy.drop_replies(true);
    stack.send("orders", 2..=30, REMOVED).await;
    ran_and_removed(&stack, &worker, 30).await;
    stack.stalled("orders", "no answer").await;
    assert_eq!(stack.count("pending").await, 29);

    proxy.drop_replies(false);
    assert_each_ran_once(&stack, worker, 30).await;
}

#[tokio::test]
async fn a_request_that_arrives_after_its_time_out_is_not_sent_again() {
    let stack = Stack::with_config(BRISK).await;
    let (relay, proxy, worker) = idle_behind_proxy(&stack).await;
    proxy.hold_requests(true);
    stack.send("orders", 2..=30, REMOVED).await;
    stack.stalled("orders", "no answer").await;

    // The old request must land before the relay's next one.
    relay.freeze().unwrap();
    proxy.hold_requests(false);
    ran_and_removed(&stack, &worker, 30).await;
    assert_eq!(stack.count("pending").await, 29);
    relay.thaw().unwrap();
    assert_each_ran_once(&stack, worker, 30).await;
}

async fn kill_before_the_mark(sent: i32, taken: usize) {
    let stack = Stack::with_config(PATIENT).await;
    stack.send("orders", 1..=sent, REMOVED).await;
    let mark = BlockedMark::new(&stack).await;
    let relay = stack.relay();
    let worker = worker(&stack).await;
    ran_and_removed(&stack, &worker, taken).await;
    mark.kill(&stack, relay).await;
    assert_eq!(stack.count("pending").await, i64::from(sent));

    let _successor = stack.relay();
    assert_each_ran_once(&stack, worker, sent).await;
}

#[tokio::test]
async fn a_relay_killed_before_the_mark_makes_no_second_job() {
    kill_before_the_mark(7, 7).await;
}

#[tokio::test]
async fn a_relay_killed_with_several_batches_unmarked_makes_no_second_job() {
    kill_before_the_mark(50, 40).await;
}

#[tokio::test]
async fn deduplicated_and_dead_outcomes_outlive_the_relay_that_got_them() {
    let limited = format!("{PATIENT}[queues.orders]\njob_options = {{ sizeLimit = 100 }}");
    let mut stack = Stack::with_config(&limited).await;
    // Each of two batches holds a duplicate and a refusal.
    for first in [1, 11] {
        let same_id = format!(r#"{{"removeOnComplete": true, "jobId": "job-{first}"}}"#);
        stack.send("orders", first..=first + 1, &same_id).await;
        stack.sql("select sendoff.send('orders', 'test', to_json(repeat('x', 200)))").await;
        stack.send("orders", first + 3..=first + 9, REMOVED).await;
    }
    let mark = BlockedMark::new(&stack).await;
    let relay = stack.relay();
    let worker = worker(&stack).await;
    ran_and_removed(&stack, &worker, 16).await;
    mark.kill(&stack, relay).await;
    assert_eq!(stack.count("pending").await, 20);

    // Without the limit, only the receipt can tell the successor of the refusals.
    PATIENT.clone_into(&mut stack.config);
    let _successor = stack.relay();
    stack.all_seen_finished().await;
    let others = "select array_agg(concat_ws(' ', id, state, duplicate_of, \
                  substring(last_error from 'sizeLimit')) order by id) \
                  from sendoff.messages where state <> 'delivered'";
    assert_eq!(
        stack.value::<Vec<String>>(others).await,
        ["2 deduplicated job-1", "3 dead sizeLimit", "12 deduplicated job-11", "13 dead sizeLimit"]
    );
    let expected = [vec![1], numbers(4..=11), numbers(14..=20)].concat();
    assert_eq!(ran(&worker.stop().await.unwrap()), expected);
}

#[tokio::test]
async fn repeated_kills_in_a_drain_lose_and_repeat_nothing() {
    let stack = Stack::with_config(PATIENT).await;
    let worker = worker(&stack).await;
    for round in 0..8 {
        let first = round * 200 + 1;
        stack.send("orders", first..=first + 199, REMOVED).await;
        let marked = stack.count("delivered").await;
        let mut relay = stack.relay();
        let progress = format!("select count(*) > {} from sendoff.messages", marked + 20);
        stack.until(&format!("{progress} where state = 'delivered'")).await;
        relay.kill().await.unwrap();
        // Spares the wait for the lease.
        stack.sql("update sendoff.relays set expires_at = now()").await;
    }

    let _relay = stack.relay();
    assert_each_ran_once(&stack, worker, 1600).await;
}
