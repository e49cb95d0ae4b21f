//! Sets up a loss, and reads what came of it.

use sendoff_testbed::{BullMq, Process, bullmq_eval};
use serde_json::Value;

use crate::stack::Stack;

/// Small batches, so that a few messages span several positions.
pub const SMALL_BATCHES: &str = "[relay]\nlease = '2s'\nbatch_size = 10\n";

pub async fn start() -> (Stack, Process) {
    let stack = Stack::with_config(SMALL_BATCHES).await;
    let relay = stack.relay();
    (stack, relay)
}

/// Sends to `orders`, and waits until the messages are marked.
pub async fn deliver(stack: &Stack, numbers: std::ops::RangeInclusive<i32>, options: &str) {
    stack.send("orders", numbers, options).await;
    stack.drained().await;
}

pub async fn flush(stack: &Stack) {
    stack.ask::<()>(&["FLUSHALL"]).await;
}

/// Waits until `count` recoveries are recorded and resent. Returns `resent` and `superseded` of each.
pub async fn recovered(stack: &Stack, count: usize) -> Vec<(i64, i64)> {
    stack.until(&format!("select count(*) >= {count} from sendoff.recoveries")).await;
    stack.drained().await;
    recoveries(stack).await
}

pub async fn recoveries(stack: &Stack) -> Vec<(i64, i64)> {
    let query = "select resent, superseded from sendoff.recoveries order by id";
    let rows = stack.client.query(query, &[]).await.unwrap();
    rows.iter().map(|row| (row.get(0), row.get(1))).collect()
}

/// Waits until exactly this many jobs were never seen finished.
pub async fn unfinished(stack: &Stack, count: usize) {
    let total = "select coalesce(sum(cardinality(ids)), 0) from sendoff.unfinished";
    stack.until(&format!("({total}) = {count}")).await;
}

/// Until Redis restarts, no job is seen finished: only the sweep's script needs this command.
pub async fn blind_the_sweep(stack: &Stack) {
    stack.ask::<()>(&["ACL", "SETUSER", "default", "-xrevrange"]).await;
}

/// Runs JavaScript with `queue`, and `take()`, which makes the next job active under the token `t`.
pub async fn with_bullmq(stack: &Stack, version: BullMq, body: &str) -> Value {
    let prelude = "const queue = new bullmq.Queue('orders', { connection });
        const worker = new bullmq.Worker('orders', null, { connection });
        const take = () => worker.getNextJob('t');";
    bullmq_eval(version, &stack.redis.url(), &format!("{prelude}\n{body}")).await.unwrap()
}

/// The `n` and score of each job in one of the sorted sets of `orders`.
pub async fn scored(stack: &Stack, set: &str) -> Vec<(i64, i64)> {
    let key = format!("bull:orders:{set}");
    let mut jobs = Vec::new();
    for (id, score) in
        stack.ask::<Vec<(String, f64)>>(&["ZRANGE", &key, "0", "-1", "WITHSCORES"]).await
    {
        let data: String = stack.ask(&["HGET", &format!("bull:orders:{id}"), "data"]).await;
        let data: Value = serde_json::from_str(&data).unwrap();
        jobs.push((data["n"].as_i64().unwrap(), score as i64));
    }
    jobs
}

/// Runs `sendoff` to its end. Returns its exit code, stdout and stderr.
pub async fn sendoff(stack: &Stack, arguments: &[&str]) -> (i32, String, String) {
    let mut process = Process::spawn(stack.command(arguments)).unwrap();
    let code = process.wait().await.unwrap().code().unwrap();
    (code, process.stdout(), process.stderr())
}
