//! A migrated PostgreSQL, a Redis, and relays between them.

use std::ops::RangeInclusive;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use redis::FromRedisValue;
use sendoff_testbed::{Postgres, Process, Redis, eventually};
use tempfile::TempDir;
use tokio_postgres::Client;
use tokio_postgres::types::FromSqlOwned;

pub struct Stack {
    pub postgres: Postgres,
    pub redis: Redis,
    pub client: Client,
    /// The text of `sendoff.toml` for relays started from now on.
    pub config: String,
    folder: TempDir,
    configs: AtomicUsize,
}

/// Makes takeovers and time-outs quick. More `[relay]` keys, or other sections, may follow it.
pub const BRISK: &str = "[relay]\nlease = '2s'\ntimeout = '2s'\n";

impl Stack {
    pub async fn start() -> Self {
        let (postgres, redis) = tokio::join!(Postgres::start(), Redis::start());
        Self::on(postgres.unwrap(), redis.unwrap()).await
    }

    pub async fn with_config(config: &str) -> Self {
        Self { config: config.to_owned(), ..Self::start().await }
    }

    pub async fn on(postgres: Postgres, redis: Redis) -> Self {
        let client = postgres.client().await.unwrap();
        sendoff::schema::migrate(&client).await.unwrap();
        let folder = TempDir::new().unwrap();
        Self { postgres, redis, client, config: String::new(), folder, configs: 0.into() }
    }

    /// `sendoff`, set up for these servers and this config.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let number = self.configs.fetch_add(1, Ordering::Relaxed);
        let config = self.folder.path().join(format!("{number}.toml"));
        std::fs::write(&config, &self.config).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_sendoff"));
        command.args(arguments).env_clear().current_dir(self.folder.path());
        command.env("HOME", self.folder.path()).env("SENDOFF_CONFIG", config);
        command.env("DATABASE_URL", self.postgres.url()).env("REDIS_URL", self.redis.url());
        command
    }

    pub fn relay(&self) -> Process {
        self.relay_with(&[])
    }

    /// A relay with more flags, which may name other servers.
    pub fn relay_with(&self, flags: &[&str]) -> Process {
        Process::spawn(self.command(&["relay"]).args(flags)).unwrap()
    }

    /// Starts PostgreSQL again, and connects anew.
    pub async fn restart_postgres(&mut self) {
        self.postgres.restart().await.unwrap();
        self.client = self.postgres.client().await.unwrap();
    }

    /// Sends `{"n": n}` for each number, in one transaction. `options` is JSON text.
    pub async fn send(&self, queue: &str, numbers: RangeInclusive<i32>, options: &str) {
        send(&self.client, queue, numbers, options).await;
    }

    pub async fn sql(&self, statements: &str) {
        self.client.batch_execute(statements).await.unwrap();
    }

    pub async fn value<T: FromSqlOwned>(&self, query: &str) -> T {
        self.client.query_one(query, &[]).await.unwrap().get(0)
    }

    /// Waits until a boolean expression is true.
    pub async fn until(&self, condition: &str) {
        let query = format!("select coalesce(({condition}), false)");
        eventually(condition, async || self.value(&query).await).await;
    }

    pub async fn count(&self, state: &str) -> i64 {
        self.value(&format!("select count(*) from sendoff.messages where state = '{state}'")).await
    }

    /// Waits until no message is pending.
    pub async fn drained(&self) {
        self.until("not exists (select from sendoff.messages where state = 'pending')").await;
    }

    /// Waits until every delivered job has been seen finished.
    pub async fn all_seen_finished(&self) {
        self.drained().await;
        self.until("not exists (select from sendoff.unfinished)").await;
    }

    /// Waits until the queue shows a stall that holds `text`.
    pub async fn stalled(&self, queue: &str, text: &str) {
        let stall = format!("select stall from sendoff.queues where name = '{queue}'");
        self.until(&format!("strpos(({stall}), '{text}') > 0")).await;
    }

    /// Runs one Redis command.
    pub async fn ask<T: FromRedisValue>(&self, words: &[&str]) -> T {
        ask(&self.redis, words).await
    }

    /// The `n` of each job on the queue's wait list, in the order that workers would take them.
    pub async fn waiting(&self, queue: &str) -> Vec<i32> {
        waiting(&self.redis, &format!("bull:{queue}")).await
    }
}

pub async fn send(client: &Client, queue: &str, numbers: RangeInclusive<i32>, options: &str) {
    let sql = "select count(sendoff.send($1, 'test', json_build_object('n', n), options => $2::text::jsonb)) \
               from generate_series($3::int, $4) as n";
    client.query(sql, &[&queue, &options, numbers.start(), numbers.end()]).await.unwrap();
}

pub async fn ask<T: FromRedisValue>(redis: &Redis, words: &[&str]) -> T {
    let mut connection = redis.connection().await.unwrap();
    redis::cmd(words[0]).arg(&words[1..]).query_async(&mut connection).await.unwrap()
}

/// [`Stack::waiting`] on any Redis. `base` is the prefix and the queue, as in `bull:orders`.
pub async fn waiting(redis: &Redis, base: &str) -> Vec<i32> {
    const PAYLOADS: &str = "local payloads = {} \
        for i, id in ipairs(redis.call('LRANGE', KEYS[1], 0, -1)) do \
          payloads[i] = redis.call('HGET', ARGV[1] .. ':' .. id, 'data') \
        end return payloads";
    let payloads: Vec<String> =
        ask(redis, &["EVAL", PAYLOADS, "1", &format!("{base}:wait"), base]).await;
    let number = |payload: &String| {
        serde_json::from_str::<serde_json::Value>(payload).unwrap()["n"].as_i64().unwrap()
    };
    payloads.iter().rev().map(|payload| number(payload) as i32).collect()
}

pub fn numbers(range: RangeInclusive<i32>) -> Vec<i32> {
    range.collect()
}

/// The `n` of each job that a worker ran.
pub fn ran(jobs: &[sendoff_testbed::Job]) -> Vec<i32> {
    jobs.iter().map(|job| job.data["n"].as_i64().unwrap() as i32).collect()
}
