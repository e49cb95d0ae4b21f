use sendoff_testbed::{Postgres, PrivateCa, Process, node};
use serde_json::{Value, json};

use super::scene::{Received, Scene, Target, number};
use crate::stack::{Stack, numbers};

struct Backend(Postgres);

/// Runs real BullMQ, and gives what it printed.
async fn bullmq(postgres: &Postgres, arguments: &[&str]) -> String {
    let mut command = node("crates/sendoff-cli/tests/it/destinations/bullmq_postgres.mjs").unwrap();
    let mut process = Process::spawn(command.arg(postgres.url()).args(arguments)).unwrap();
    assert!(process.wait().await.unwrap().success(), "{}", process.stderr());
    process.stdout()
}

impl Backend {
    /// The rows of `bullmq.{table}` for a queue, without the columns in `omit`.
    async fn rows(&self, table: &str, queue: &str, omit: &str, order: &str) -> Vec<Value> {
        let sql = format!(
            "select (to_jsonb(t) - '{{queue,{omit}}}'::text[] #- '{{opts,sendoff}}')::text \
             from bullmq.{table} as t where queue = $1 order by {order}"
        );
        let rows = self.0.client().await.unwrap().query(&sql, &[&queue]).await.unwrap();
        rows.iter().map(|row| serde_json::from_str(row.get(0)).unwrap()).collect()
    }
}

impl Target for Backend {
    const IS_BULLMQ: bool = true;

    async fn start() -> Self {
        let postgres = Postgres::start().await.unwrap();
        bullmq(&postgres, &["bullmq", "migrate"]).await;
        Self(postgres)
    }

    fn settings(&self) -> String {
        format!("type = 'bullmq'\nurl = '{}'", self.0.url())
    }

    async fn received(&mut self) -> Vec<Received> {
        let sql = "select id, name, data::text from bullmq.job where queue = 'orders' order by seq";
        let rows = self.0.client().await.unwrap().query(sql, &[]).await.unwrap();
        let jobs = rows.iter().map(|row| Received {
            id: row.get(0),
            topic: row.get(1),
            key: None,
            payload: row.get(2),
            headers: Default::default(),
        });
        jobs.collect()
    }

    async fn go_down(&mut self) {
        self.0.stop().await.unwrap();
    }

    async fn come_back(&mut self) {
        self.0.restart().await.unwrap();
    }

    async fn poison(&mut self) -> String {
        r#"{"a":"\u0000"}"#.into()
    }

    fn stored(payload: &str) -> Option<&str> {
        match payload {
            r#"{"b":9007199254740993,"a":1.10}"# => Some(r#"{"a": 1.10, "b": 9007199254740993}"#),
            r#""\u0000""# | r#""\ud800""# => None,
            "[1,[],{}]" => Some("[1, [], {}]"),
            " {\"é\" :\n\"🦀\"} " => Some("{\"é\": \"🦀\"}"),
            same => Some(same),
        }
    }
}

conformance!(Backend);

#[tokio::test]
async fn a_real_worker_runs_jobs_in_order_with_priorities_retries_and_delays_from_the_send() {
    let mut scene = Scene::<Backend>::start().await;
    scene.configure("", "job_options = { attempts = 2 }");
    scene.send("orders", 99..=99, r#"{"delay": 3600000}"#).await;
    scene.send("orders", 52..=52, r#"{"delay": 3600000, "priority": 9}"#).await;
    scene.sql("update sendoff.messages set created_at = now() - interval '2h' where id = 2").await;
    scene.send("orders", 51..=51, r#"{"priority": 5}"#).await;
    scene.send("orders", 2..=50, "{}").await;
    scene.send("orders", 1..=1, r#"{"lifo": true}"#).await;
    scene.send("orders", 0..=0, "{}").await;
    let _relay = scene.deliver().await;

    let ran = bullmq(&scene.target.0, &["bullmq", "work", "53"]).await;
    let ran: Vec<i32> = ran.lines().map(|n| n.parse().unwrap()).collect();
    assert_eq!(ran, [numbers(1..=50), vec![0, 51, 52]].concat());
}

#[tokio::test]
async fn rows_match_those_of_queue_add_and_a_repeated_batch_changes_no_verdict() {
    let hour = 3_600_000;
    let independent = [
        json!({}),
        json!({ "delay": hour, "priority": 7 }),
        json!({ "delay": 0, "lifo": true, "attempts": 3, "backoff": 500 }),
        json!({ "backoff": { "type": "exponential", "delay": 10, "jitter": 0.5 } }),
        json!({ "removeOnComplete": true, "removeOnFail": { "age": 5, "count": 2 } }),
        json!({ "keepLogs": 2, "stackTraceLimit": 1, "sizeLimit": 100 }),
        json!({ "telemetry": { "metadata": "trace", "omitContext": true } }),
    ];
    let rivals = [
        json!({ "jobId": "mine" }),
        json!({ "deduplication": { "id": "a" } }),
        json!({ "deduplication": { "id": "b", "ttl": hour, "extend": true } }),
        json!({ "deduplication": { "id": "c", "ttl": hour, "replace": true }, "delay": hour }),
    ];
    // Enough in a row to go in bulk, then pairs of rivals, then few enough to go one by one.
    let all = independent.iter().cycle().take(35).chain(rivals.iter().flat_map(|one| [one, one]));
    let scene = Scene::<Backend>::start().await;
    let (mut jobs, mut ids) = (Vec::new(), Vec::new());
    for (n, options) in (1..).zip(all.chain(&independent)) {
        scene.send("orders", n..=n, &options.to_string()).await;
        let id = format!(
            "select format('outbox-%s-%s', id, suffix) from sendoff.messages where id = {n}"
        );
        let (id, mut opts) = (scene.value::<String>(&id).await, options.clone());
        opts.as_object_mut().unwrap().entry("jobId").or_insert(json!(id));
        jobs.push(json!({ "data": { "n": n }, "opts": opts }));
        ids.push(id);
    }
    bullmq(&scene.target.0, &["bullmq", "add", &json!(jobs).to_string()]).await;

    let target = &scene.target;
    let jobs = async |queue, order| {
        target.rows("job", queue, "seq,added_at_ms,process_at_ms", order).await
    };
    let keys = async |queue| target.rows("dedup", queue, "expire_at_ms", "dedup_id").await;
    let events = async |queue| target.rows("event", queue, "id,created_at_ms,data", "id").await;
    for is_repeat in [false, true] {
        scene.deliver().await.terminate().await.unwrap();
        // In a repeat, the pair with `replace` replace each other once more, which moves the last one back.
        let order = if is_repeat { "id" } else { "seq" };
        let (ours, theirs) = (jobs("orders", order).await, jobs("reference", order).await);
        assert_eq!((ours.len(), theirs.len()), (46, 46));
        for (ours, theirs) in ours.iter().zip(&theirs) {
            for (column, value) in theirs.as_object().unwrap() {
                assert_eq!(ours[column].to_string(), value.to_string(), "{column}");
            }
        }
        assert_eq!(keys("orders").await, keys("reference").await);
        assert!(is_repeat || events("orders").await == events("reference").await);
        let dropped = "select array_agg(id || ' ' || duplicate_of order by id) \
                       from sendoff.messages where state = 'deduplicated'";
        assert_eq!(
            scene.value::<Vec<String>>(dropped).await,
            ["37 mine".to_owned(), format!("39 {}", ids[37]), format!("41 {}", ids[39])]
        );
        scene.sql("update sendoff.messages set state = 'pending', published_at = null, duplicate_of = null").await;
    }
}

#[tokio::test]
async fn a_missing_or_unknown_schema_stalls_the_queue_until_it_is_fixed() {
    let mut stack = Stack::start().await;
    let url = stack.postgres.url();
    stack.config = format!("[destinations.default]\nurl = '{url}'\nschema = 'Jobs'");
    stack.send("orders", 1..=3, "{}").await;
    let _relay = stack.relay();
    stack.stalled("orders", r#"runMigrations(client, "Jobs")"#).await;
    bullmq(&stack.postgres, &["Jobs", "migrate"]).await;
    stack.drained().await;

    stack.sql(r#"insert into "Jobs".migration values (99, 'future', 7)"#).await;
    stack.send("orders", 4..=6, "{}").await;
    stack.stalled("orders", "for BullMQ 7 or later").await;
    stack.sql(r#"update "Jobs".migration set min_client_version = 6"#).await;
    stack.drained().await;
    let jobs = r#"select array_agg((data ->> 'n')::int order by seq) from "Jobs".job"#;
    assert_eq!(stack.value::<Vec<i32>>(jobs).await, numbers(1..=6));
}

#[tokio::test]
async fn what_the_backend_cannot_hold_is_dead_and_its_own_faults_are_an_outage() {
    let mut scene = Scene::<Backend>::start().await;
    scene.configure("", "job_options = { sizeLimit = 50 }");
    let backend = scene.target.0.client().await.unwrap();
    let fault =
        "insert into bullmq.meta (queue, field, value) values ('orders', 'opts.maxLenEvents', 'x')";
    backend.batch_execute(fault).await.unwrap();
    scene.send("orders", 1..=1, "{}").await;
    scene.send_payload("1e999999", "k").await;
    scene.send_payload(&json!("x".repeat(50)).to_string(), "k").await;
    let long = json!({ "deduplication": { "id": "x".repeat(2001) } });
    scene.send("orders", 9..=9, &long.to_string()).await;
    scene.send("orders", 2..=2, "{}").await;
    let _relay = scene.relay();
    scene.stalled("orders", "invalid input syntax").await;
    backend.batch_execute("delete from bullmq.meta").await.unwrap();
    scene.drained().await;

    let dead =
        "select array_agg(last_error order by id) from sendoff.messages where state = 'dead'";
    let reasons: Vec<String> = scene.value(dead).await;
    assert_eq!(reasons.len(), 3);
    for (reason, cause) in reasons.iter().zip(["jsonb", "sizeLimit of 50", "over 2000 bytes"]) {
        assert!(reason.contains(cause), "{reason}");
    }
    let jobs = scene.target.received().await;
    assert_eq!(jobs.iter().map(|job| number(&job.payload)).collect::<Vec<_>>(), [1, 2]);
}

#[tokio::test]
async fn a_wrong_setting_is_refused_with_its_fix() {
    let mut stack = Stack::start().await;
    let url = stack.postgres.url();
    for (setting, fix) in [("schema = 'a\"b'", "63 letters"), ("ca_file = 'a'", "sslrootcert")] {
        stack.config = format!("[destinations.default]\nurl = '{url}'\n{setting}");
        let mut relay = stack.relay();
        assert!(!relay.wait().await.unwrap().success());
        assert!(relay.stderr().contains(fix), "{}", relay.stderr());
    }
}

#[tokio::test]
async fn a_producers_role_logs_in_over_verified_tls_and_its_password_is_never_shown() {
    let mut scene = Scene::<Backend>::start().await;
    let backend = &mut scene.target.0;
    let role = "create user producer password 'hunter2'; grant usage, create on schema bullmq to producer; \
                grant select, insert, update, delete on all tables in schema bullmq to producer; \
                grant usage on all sequences in schema bullmq to producer";
    backend.client().await.unwrap().batch_execute(role).await.unwrap();
    let (data, ca) = (backend.data_dir().to_owned(), PrivateCa::new("jobs").unwrap());
    ca.issue("server", &["127.0.0.1"]).unwrap().write(&data, "server").unwrap();
    std::fs::write(data.join("ca.crt"), ca.certificate()).unwrap();
    std::fs::write(data.join("postgresql.auto.conf"), "ssl = on").unwrap();
    let rules =
        "hostssl all producer 127.0.0.1/32 scram-sha-256\nhost all postgres 127.0.0.1/32 trust";
    std::fs::write(data.join("pg_hba.conf"), rules).unwrap();
    backend.restart().await.unwrap();

    let url =
        format!("{}?sslmode=verify-full&sslrootcert={}/ca.crt", backend.url(), data.display());
    let (_, address) = url.split_once('@').unwrap();
    let config = |password| {
        format!("[destinations.default]\nurl = 'postgresql://producer:{password}@{address}'")
    };
    scene.send("orders", 1..=100, "{}").await;
    scene.stack.config = config("hunter3");
    let mut refused = scene.relay();
    scene.stalled("orders", "password").await;
    refused.terminate().await.unwrap();
    assert!(!refused.stderr().contains("hunter"), "{}", refused.stderr());

    scene.stack.config = config("hunter2");
    let _relay = scene.deliver().await;
    assert_eq!(scene.target.received().await.len(), 100);
}
