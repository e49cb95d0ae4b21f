//! Stops a relay at a known point, so that a fault strikes the same moment in every run.

use sendoff_testbed::{BullMq, Process, Proxy, Worker, eventually};
use tokio_postgres::Client;

use crate::stack::Stack;

/// Batches of ten, and no time-out while a test keeps the relay waiting.
pub const PATIENT: &str = "[relay]\nlease = '2s'\ntimeout = '2m'\nbatch_size = 10\n";

/// The job leaves nothing behind, so its id cannot hide a second copy.
pub const REMOVED: &str = r#"{"removeOnComplete": true}"#;

/// Locks the oldest pending message. A relay then sends four batches at most, and marks none.
pub struct BlockedMark(Client);

impl BlockedMark {
    pub async fn new(stack: &Stack) -> Self {
        let client = stack.postgres.client().await.unwrap();
        let lock = "begin; select from sendoff.messages where state = 'pending' \
                    order by id limit 1 for update";
        client.batch_execute(lock).await.unwrap();
        Self(client)
    }

    pub async fn release(self) {
        self.0.batch_execute("rollback").await.unwrap();
    }

    /// Ends the relay's sessions too: PostgreSQL already has the COMMIT, and would finish the mark.
    pub async fn kill(self, stack: &Stack, mut relay: Process) {
        relay_is_blocked(stack).await;
        relay.kill().await.unwrap();
        let sessions = "from pg_stat_activity where application_name = 'sendoff'";
        stack.sql(&format!("select pg_terminate_backend(pid) {sessions}")).await;
        stack.until(&format!("not exists (select {sessions})")).await;
        self.release().await;
    }
}

pub async fn relay_is_blocked(stack: &Stack) {
    stack.until("exists (select from pg_locks where not granted)").await;
}

/// Under [`PATIENT`]: of messages 1 to 200 to `orders`, 40 are in Redis and none is marked.
pub async fn in_mid_drain(stack: &Stack) -> (Process, BlockedMark) {
    stack.send("orders", 1..=200, "null").await;
    let mark = BlockedMark::new(stack).await;
    let relay = stack.relay();
    relay_is_blocked(stack).await;
    jobs_wait(stack, 40).await;
    (relay, mark)
}

pub async fn jobs_wait(stack: &Stack, count: usize) {
    eventually("jobs in Redis", async || stack.waiting("orders").await.len() == count).await;
}

pub async fn worker(stack: &Stack) -> Worker {
    Worker::start(BullMq::V6, &stack.redis.url(), "orders").await.unwrap()
}

/// Waits until the worker has run `count` jobs, and Redis holds none.
pub async fn ran_and_removed(stack: &Stack, worker: &Worker, count: usize) {
    worker.wait_for(count).await.unwrap();
    eventually("no job in Redis", async || {
        stack.ask::<i64>(&["EXISTS", "bull:orders:wait", "bull:orders:active"]).await == 0
    })
    .await;
}

/// A relay that reaches Redis through a proxy. It has delivered message 1 and seen it finished,
/// so its next call to Redis is a batch.
pub async fn idle_behind_proxy(stack: &Stack) -> (Process, Proxy, Worker) {
    let proxy = Proxy::start(stack.redis.port()).await.unwrap();
    stack.send("orders", 1..=1, REMOVED).await;
    let relay = stack.relay_with(&["--redis-url", &format!("redis://127.0.0.1:{}", proxy.port())]);
    let worker = worker(stack).await;
    stack.all_seen_finished().await;
    (relay, proxy, worker)
}
