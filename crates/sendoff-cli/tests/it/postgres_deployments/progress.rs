//! Waiting for a relay to get somewhere, and holding it there.

use tokio_postgres::Client;

use crate::stack::Stack;

/// Keeps the relay from marking this message, until the client is dropped.
pub async fn block_mark(stack: &Stack, id: i64) -> Client {
    let blocker = stack.postgres.client().await.unwrap();
    let lock = format!("begin; select from sendoff.messages where id = {id} for update");
    blocker.batch_execute(&lock).await.unwrap();
    blocker
}

pub async fn mark_is_blocked(stack: &Stack) {
    stack
        .until("exists (select from pg_locks where locktype = 'transactionid' and not granted)")
        .await;
}

/// Waits until the relay holds every bell, so that writers ring.
pub async fn asleep(stack: &Stack) {
    let bells = "from pg_locks where locktype = 'advisory' and mode = 'ExclusiveLock' and granted";
    stack.until(&format!("select count(*) = 16 {bells}")).await;
}

/// Waits for so many heartbeats: a measure of time that slows down with the relay.
pub async fn heartbeats(stack: &Stack, count: usize) {
    const LATEST: &str = "(select max(expires_at) from sendoff.relays)";
    for _ in 0..count {
        let last: String = stack.value(&format!("select {LATEST}::text")).await;
        stack.until(&format!("{LATEST} > '{last}'")).await;
    }
}
