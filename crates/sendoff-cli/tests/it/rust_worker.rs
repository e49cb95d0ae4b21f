//! The Rust crate's inbox inside a processor of bullmq-official.

use ::bullmq::options::RedisConnectionOptions;
use ::bullmq::{Error, Job, Worker, WorkerOptions};
use sendoff::inbox::sqlx::once;
use sqlx::PgPool;

use crate::stack::Stack;

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Fails once before its commit and once after, as a worker that dies would.
async fn charge(pool: PgPool, job: Job) -> Result<serde_json::Value, Error> {
    let attempt = job.attempts_made();
    once(&pool, "billing", job.id(), async |transaction| {
        let charge =
            sqlx::query("insert into charges values ($1)").bind(i64::from(job.attempts_made()));
        charge.execute(&mut **transaction).await?;
        if attempt == 0 { Err(Failure::from("before the commit")) } else { Ok(()) }
    })
    .await
    .map_err(|error| Error::ProcessingError(error.to_string()))?;
    if attempt == 1 {
        Err(Error::ProcessingError("after the commit".into()))
    } else {
        Ok(().into())
    }
}

#[tokio::test]
async fn a_job_that_runs_three_times_has_one_effect() {
    let stack = Stack::start().await;
    stack.sql("create table charges (attempt bigint)").await;
    stack.send("orders", 1..=1, r#"{"attempts": 3, "jobId": "a"}"#).await;
    let _relay = stack.relay();
    let pool = PgPool::connect(&stack.postgres.url()).await.unwrap();
    let connection = RedisConnectionOptions { url: stack.redis.url(), ..Default::default() };
    let options = WorkerOptions { connection, ..WorkerOptions::default() };
    let processor = move |job: Job, _token| charge(pool.clone(), job);
    let _worker = Worker::with_options("orders", processor, options).await.unwrap();

    stack.all_seen_finished().await;
    assert_eq!(stack.ask::<u32>(&["ZCARD", "bull:orders:completed"]).await, 1);
    assert_eq!(stack.ask::<u32>(&["HGET", "bull:orders:a", "atm"]).await, 3);
    assert_eq!(stack.value::<Vec<i64>>("select array_agg(attempt) from charges").await, [1]);
}
