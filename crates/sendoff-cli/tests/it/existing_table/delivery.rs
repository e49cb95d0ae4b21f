//! From a row to a real BullMQ worker, through the binary.

use std::process::Command;

use sendoff_testbed::{BullMq, Process, Redis, Worker, bullmq_eval, eventually};
use serde_json::json;

use super::shop::Shop;

const FLAGS: &[&str] = &["--table", "outbox", "--queue", "orders"];

struct Relay {
    process: Process,
    _directory: tempfile::TempDir,
}

fn relay(shop: &Shop, redis: &Redis, flags: &[&str], config: &str) -> Relay {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("sendoff.toml"), config).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_sendoff"));
    command.env_clear().current_dir(&directory).arg("relay").args(flags);
    command.env("DATABASE_URL", shop.postgres.url_as("relay")).env("REDIS_URL", redis.url());
    Relay { process: Process::spawn(command).unwrap(), _directory: directory }
}

async fn until_delivered(shop: &Shop, count: usize) {
    let delivered = "select topic from sendoff.messages where published_at is not null";
    eventually("the rows are delivered", async || shop.texts(delivered).await.len() >= count).await;
}

#[tokio::test]
async fn the_common_table_is_served_with_two_flags() {
    let (shop, redis) = (Shop::open().await, Redis::start().await.unwrap());
    shop.run(
        r#"insert into outbox (topic, payload, published_at) values ('published', '0', now());
           insert into outbox (topic, payload) values ('before', '{"n": 1}'), (null, '2')"#,
    )
    .await;
    let worker = Worker::start(BullMq::V6, &redis.url(), "orders").await.unwrap();
    let relay = relay(&shop, &redis, FLAGS, "");
    relay.process.wait_for_stderr("row 3: topic is null").await.unwrap();
    // No NOTIFY: polling alone finds it.
    shop.run("insert into outbox (topic, payload) values ('after', '[3]')").await;

    let jobs = worker.wait_for(2).await.unwrap();
    let seen: Vec<_> = jobs.iter().map(|job| json!([job.name, job.data])).collect();
    assert_eq!(seen, [json!(["before", {"n": 1}]), json!(["after", [3]])]);
    assert_eq!(shop.texts("select id::text from outbox where published_at is null").await, [""; 0]);
}

#[tokio::test]
async fn debeziums_table_is_served_with_the_same_two_flags() {
    let (shop, redis) = (Shop::open_debezium().await, Redis::start().await.unwrap());
    shop.run("insert into outbox (type, payload) values ('placed', '[1]')").await;
    let _relay = relay(&shop, &redis, FLAGS, "");
    until_delivered(&shop, 1).await;
    shop.run("insert into outbox (type, payload) values ('paid', '[2]')").await;

    let worker = Worker::start(BullMq::V6, &redis.url(), "orders").await.unwrap();
    let jobs = worker.wait_for(2).await.unwrap();
    let seen: Vec<_> = jobs.iter().map(|job| json!([job.name, job.data])).collect();
    assert_eq!(seen, [json!(["placed", [1]]), json!(["paid", [2]])]);
    assert_eq!(shop.texts("select type from outbox").await, [""; 0]);
}

#[tokio::test]
async fn a_notify_on_the_tables_channel_wakes_the_relay() {
    let (shop, redis) = (Shop::open().await, Redis::start().await.unwrap());
    shop.run(
        "create sequence looks;
         create function look() returns trigger language plpgsql security definer
             as $$ begin perform nextval('looks'); return null; end $$;
         create trigger look after update on outbox execute function look()",
    )
    .await;
    let _relay = relay(&shop, &redis, FLAGS, "");
    // An idle table is polled five times a second, which cannot reach this before the wait gives up.
    eventually("the relay has looked at the table 450 times", async || {
        shop.run("notify outbox").await;
        shop.texts("select (last_value >= 450)::text from looks").await == ["true"]
    })
    .await;
}

#[tokio::test]
async fn a_configured_table_is_taken_over_without_duplicates_and_trimmed() {
    let (shop, redis) = (Shop::open().await, Redis::start().await.unwrap());
    shop.run(
        r#"create table "Event" (seq serial primary key, kind varchar(20), body text, made timestamptz, sent timestamptz);
           grant select, update (sent), delete on "Event" to relay;
           insert into "Event" (kind, body, sent) values
               ('expired', '1', now() - interval '2 days'), ('added', '2', null), ('new', '[1.10, "\ud800"]', null)"#,
    )
    .await;
    // The old relay added this job, and died before it marked the row.
    let add = "await new bullmq.Queue('orders', { connection }).add('by hand', 2, { jobId: 'event-2' }); return 1";
    bullmq_eval(BullMq::V5, &redis.url(), add).await.unwrap();
    let config = r#"
        [[tables]]
        name = '"Event"'
        queue = "orders"
        job_id = "event-{id}"
        retention = "1d"
        columns = { id = "seq", topic = "kind", payload = "body", created_at = "made", published_at = "sent" }"#;
    let _relay = relay(&shop, &redis, &[], config);
    until_delivered(&shop, 2).await;

    let read = "return [await connection.lrange('bull:orders:wait', 0, -1),
        await connection.hget('bull:orders:event-2', 'name'), await connection.hget('bull:orders:event-3', 'data')]";
    assert_eq!(
        bullmq_eval(BullMq::V5, &redis.url(), read).await.unwrap(),
        json!([["event-3", "event-2"], "by hand", r#"[1.10, "\ud800"]"#])
    );
    let left = r#"select kind from "Event" order by seq"#;
    eventually("the expired row goes", async || shop.texts(left).await == ["added", "new"]).await;
}

#[tokio::test]
async fn a_relay_killed_in_mid_table_leaves_each_row_enqueued_once_and_in_order() {
    const ROWS: usize = 5000;
    let (shop, redis) = (Shop::open().await, Redis::start().await.unwrap());
    // Holds the mover in the middle of a batch, for as long as this session has the lock.
    shop.run(&format!(
        "create function trap() returns trigger language plpgsql
             as $$ begin perform pg_advisory_xact_lock(7); return new; end $$;
         create trigger trap before update on outbox for each row when (old.id = 2500) execute function trap();
         insert into outbox (topic, payload) select 't', to_jsonb(n) from generate_series(1, {ROWS}) n;
         select pg_advisory_lock(7)"
    ))
    .await;
    let mut first = relay(&shop, &redis, FLAGS, "");
    let trapped = "select mode from pg_locks where objid = 7 and not granted";
    eventually("the mover is trapped", async || !shop.texts(trapped).await.is_empty()).await;
    first.process.kill().await.unwrap();
    shop.run("select pg_advisory_unlock(7)").await;
    let _second = relay(&shop, &redis, FLAGS, "");
    until_delivered(&shop, ROWS).await;

    let read = "const jobs = await new bullmq.Queue('orders', { connection }).getWaiting();
                return jobs.map((job) => job.data)";
    let payloads = bullmq_eval(BullMq::V6, &redis.url(), read).await.unwrap();
    assert_eq!(payloads, json!((1..=ROWS).collect::<Vec<_>>()));
}

#[tokio::test]
async fn a_missing_table_stops_the_relay_and_is_named() {
    let (shop, redis) = (Shop::open().await, Redis::start().await.unwrap());
    let mut relay = relay(&shop, &redis, &["--table", "outbx", "--queue", "orders"], "");
    relay.process.wait_for_stderr("table outbx does not exist").await.unwrap();
    assert_eq!(relay.process.wait().await.unwrap().code(), Some(1));
}
