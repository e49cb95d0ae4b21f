//! Standbys, promotion and TLS.

use sendoff_testbed::{Postgres, PrivateCa, Process};

use super::progress::{asleep, block_mark, mark_is_blocked};
use crate::stack::{BRISK, Stack, numbers};

fn relay_of(stack: &Stack, hosts: [&Postgres; 2]) -> Process {
    let hosts = hosts.map(|host| format!("127.0.0.1:{}", host.port())).join(",");
    let url = format!("postgres://postgres@{hosts}/postgres?target_session_attrs=read-write");
    stack.relay_with(&["--database-url", &url])
}

async fn fail_over(stack: &mut Stack, standby: Postgres) {
    stack.postgres.crash().await.unwrap();
    standby.promote().await.unwrap();
    stack.client = standby.client().await.unwrap();
    stack.postgres = standby;
}

async fn assert_delivered(stack: &Stack, last: i32) {
    stack.drained().await;
    assert_eq!(stack.waiting("orders").await, numbers(1..=last));
}

#[tokio::test]
async fn a_relay_on_a_standby_says_so_and_delivers_once_it_is_promoted() {
    let mut stack = Stack::with_config(BRISK).await;
    stack.send("orders", 1..=5, "null").await;
    let standby = stack.postgres.standby().await.unwrap();
    let relay = stack.relay_with(&["--database-url", &standby.url()]);
    relay.wait_for_stderr("read-only").await.unwrap();
    assert_eq!(stack.waiting("orders").await, [0; 0]);

    fail_over(&mut stack, standby).await;
    assert_delivered(&stack, 5).await;
    relay.wait_for_stderr("PostgreSQL is available").await.unwrap();
}

#[tokio::test]
async fn a_standby_listed_first_is_passed_over_until_it_is_promoted_in_mid_drain() {
    let mut stack = Stack::with_config("[relay]\nlease = '2s'\nbatch_size = 10").await;
    let standby = stack.postgres.standby().await.unwrap();
    stack.sql("alter system set synchronous_standby_names = '*'").await;
    stack.sql("select pg_reload_conf()").await;
    stack.until("select sync_state = 'sync' from pg_stat_replication").await;
    stack.send("orders", 1..=300, "null").await;
    let _blocker = block_mark(&stack, 150).await;
    let _relay = relay_of(&stack, [&standby, &stack.postgres]);
    mark_is_blocked(&stack).await;
    assert!(stack.waiting("orders").await.len() >= 150);

    fail_over(&mut stack, standby).await;
    stack.send("orders", 301..=400, "null").await;
    assert_delivered(&stack, 400).await;
    assert_eq!(stack.count("delivered").await, 400);
    asleep(&stack).await;
}

#[tokio::test]
async fn a_promoted_standby_that_lagged_repeats_no_job_and_hides_no_new_message() {
    let mut stack = Stack::with_config(BRISK).await;
    let standby = stack.postgres.standby().await.unwrap();
    let mut first = relay_of(&stack, [&standby, &stack.postgres]);
    stack.send("orders", 1..=100, "null").await;
    stack.drained().await;
    first.terminate().await.unwrap();

    // The standby has these as pending. It never learns of their delivery, the new fence or the later messages.
    stack.send("orders", 101..=200, "null").await;
    standby.fall_behind(&stack.postgres).await.unwrap();
    let _second = relay_of(&stack, [&standby, &stack.postgres]);
    stack.drained().await;
    stack.send("orders", 201..=500, "null").await;
    assert_delivered(&stack, 500).await;

    fail_over(&mut stack, standby).await;
    stack.send("orders", 501..=600, "null").await;
    assert!(stack.value::<i64>("select max(id) from sendoff.messages").await < 500, "ids repeat");
    assert_delivered(&stack, 600).await;
}

#[tokio::test]
async fn the_relay_delivers_over_tls_and_follows_a_renewed_authority() {
    let mut stack = Stack::with_config(BRISK).await;
    stack.sql("create role courier login; select sendoff.grant_relay('courier')").await;
    let data = stack.postgres.data_dir().to_owned();
    let rules = "host all postgres 127.0.0.1/32 trust\nhostssl all courier 127.0.0.1/32 trust\n";
    std::fs::write(data.join("pg_hba.conf"), rules).unwrap();
    std::fs::write(data.join("postgresql.auto.conf"), "ssl = on\n").unwrap();
    let root = data.join("root.crt");
    let renew = |name| {
        let authority = PrivateCa::new(name).unwrap();
        authority.issue("db", &["127.0.0.1"]).unwrap().write(&data, "server").unwrap();
        std::fs::write(&root, authority.certificate()).unwrap();
    };
    renew("First authority");
    stack.restart_postgres().await;
    let url = stack.postgres.url_as("courier");
    let url = format!("{url}?sslmode=verify-full&sslrootcert={}", root.display());
    let _relay = stack.relay_with(&["--database-url", &url]);
    asleep(&stack).await;
    stack.send("orders", 1..=1000, "null").await;
    assert_delivered(&stack, 1000).await;

    renew("Second authority");
    stack.restart_postgres().await;
    stack.send("orders", 1001..=1100, "null").await;
    assert_delivered(&stack, 1100).await;
}
