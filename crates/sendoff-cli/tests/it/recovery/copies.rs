//! A PostgreSQL that was restored from a backup, and a copy that runs beside its original.

use std::process::Command;

use sendoff_testbed::{Process, eventually};
use tempfile::NamedTempFile;

use super::scene::{SMALL_BATCHES, deliver, flush, recovered, recoveries, sendoff, start};
use crate::stack::{Stack, numbers};

const WARNING: &str = "the receipt is ahead of PostgreSQL";

async fn run(stack: &Stack, program: &str, flags: &[&str], file: &NamedTempFile) {
    let mut command = Command::new(stack.postgres.bin_dir().join(program));
    command.args(flags).args(["--dbname", &stack.postgres.url(), "--file"]).arg(file.path());
    let mut process = Process::spawn(command).unwrap();
    assert!(process.wait().await.unwrap().success(), "{}", process.stderr());
}

async fn back_up(stack: &Stack) -> NamedTempFile {
    let backup = NamedTempFile::new().unwrap();
    run(stack, "pg_dump", &["--schema=sendoff"], &backup).await;
    backup
}

async fn restore(stack: &Stack, backup: &NamedTempFile) {
    stack.sql("drop schema sendoff cascade").await;
    run(stack, "psql", &["--no-psqlrc", "--set=ON_ERROR_STOP=1"], backup).await;
}

#[tokio::test]
async fn a_restored_database_warns_and_delivers_the_ids_that_it_hands_out_again() {
    let (stack, mut relay) = start().await;
    deliver(&stack, 1..=10, "null").await;
    relay.terminate().await.unwrap();
    stack.send("orders", 11..=15, "null").await;
    let backup = back_up(&stack).await;
    let mut relay = stack.relay();
    deliver(&stack, 16..=20, "null").await;
    relay.terminate().await.unwrap();

    restore(&stack, &backup).await;
    stack.send("orders", 21..=30, "null").await;
    assert_eq!(stack.value::<i64>("select max(id) from sendoff.messages").await, 25);
    let relay = stack.relay();
    relay.wait_for_stderr(WARNING).await.unwrap();
    stack.drained().await;
    assert_eq!(stack.waiting("orders").await, numbers(1..=30));
    assert_eq!(recoveries(&stack).await, []);
}

#[tokio::test]
async fn a_backup_from_the_term_that_redis_last_saw_delivers_too() {
    let (stack, mut relay) = start().await;
    deliver(&stack, 1..=10, "null").await;
    let backup = back_up(&stack).await;
    deliver(&stack, 11..=15, "null").await;
    relay.terminate().await.unwrap();

    restore(&stack, &backup).await;
    stack.send("orders", 16..=25, "null").await;
    let _relay = stack.relay();
    stack.drained().await;
    assert_eq!(stack.waiting("orders").await, numbers(1..=25));
}

#[tokio::test]
async fn a_database_that_forgot_a_partly_resent_recovery_does_it_again() {
    let (stack, mut relay) = start().await;
    deliver(&stack, 1..=200, "null").await;
    relay.terminate().await.unwrap();
    let backup = back_up(&stack).await;
    flush(&stack).await;
    // The relay can mark no later message, so it stops a few batches on.
    let stop_part_way =
        "alter table sendoff.messages add check (id <= 80 or state = 'pending') not valid";
    stack.sql(stop_part_way).await;
    let mut relay = stack.relay();
    relay.wait_for_stderr("violates check constraint").await.unwrap();
    relay.terminate().await.unwrap();
    assert!((81..200).contains(&stack.waiting("orders").await.len()));

    restore(&stack, &backup).await;
    let _relay = stack.relay();
    recovered(&stack, 1).await;
    assert_eq!(stack.waiting("orders").await, numbers(1..=200));
}

#[tokio::test]
async fn a_copy_on_the_same_redis_stops_one_of_the_two_and_renewing_gets_both_going() {
    let ((original, original_relay), copy) =
        tokio::join!(start(), Stack::with_config(SMALL_BATCHES));
    deliver(&original, 1..=5, "null").await;
    restore(&copy, &back_up(&original).await).await;
    let copy_relay = copy.relay_with(&["--redis-url", &original.redis.url()]);
    deliver(&copy, 6..=6, "null").await;

    // Each has unfinished jobs, so each keeps checking the receipt and taking it back.
    let stopped = |relay: &Process| relay.stderr().contains("run `sendoff source renew`");
    eventually("one to stop", async || stopped(&original_relay) || stopped(&copy_relay)).await;
    let (held, flag) = match stopped(&original_relay) {
        true => (&original, "--resend"),
        false => (&copy, "--drained"),
    };
    held.send("orders", 7..=7, "null").await;
    held.stalled("orders", "sendoff source renew").await;

    let (code, json, _) = sendoff(held, &["source", "renew", "--json"]).await;
    let id: String = held.value("select source_id::text from sendoff.settings").await;
    assert_eq!((code, json.trim()), (0, &*format!(r#"{{"source_id":"{id}"}}"#)));
    held.stalled("orders", "sendoff queue move").await;
    assert_eq!(sendoff(held, &["queue", "move", "--all", flag]).await.0, 0);
    held.drained().await;

    for (n, stack) in (8..).zip([&original, &copy, &original, &copy, &original, &copy]) {
        deliver(stack, n..=n, "null").await;
    }
    assert_eq!(original.waiting("orders").await, numbers(1..=13));
}

#[tokio::test]
async fn a_copy_renewed_before_its_relay_starts_never_disturbs_the_original() {
    let ((original, relay), copy) = tokio::join!(start(), Stack::with_config(SMALL_BATCHES));
    deliver(&original, 1..=5, "null").await;
    restore(&copy, &back_up(&original).await).await;
    assert_eq!(sendoff(&copy, &["source", "renew"]).await.0, 0);
    let _relay = copy.relay_with(&["--redis-url", &original.redis.url()]);
    copy.stalled("orders", "sendoff queue move").await;
    assert_eq!(sendoff(&copy, &["queue", "move", "--all", "--drained"]).await.0, 0);

    for (n, stack) in (6..).zip([&copy, &original, &copy, &original]) {
        deliver(stack, n..=n, "null").await;
    }
    assert_eq!(original.waiting("orders").await, numbers(1..=9));
    assert!(!relay.stderr().contains("WARN"), "{}", relay.stderr());
}
