//! Passwords, ACL users, database numbers and sockets.

use sendoff_testbed::{Postgres, Process, Redis, eventually};

use super::{has_each_option, holds_in_order, send_with_each_option};
use crate::stack::{BRISK, Stack};

/// The words of the manual's `ACL SETUSER sendoff` command.
pub fn documented_acl() -> Vec<&'static str> {
    let manual = include_str!("../../../../../docs/redis.md");
    let command = &manual[manual.find("ACL SETUSER sendoff on").unwrap()..];
    command.split("```").next().unwrap().split_whitespace().collect()
}

fn relay_as(stack: &Stack, login: &str, rest: &str) -> Process {
    let url = format!("redis://{login}@127.0.0.1:{}{rest}", stack.redis.port());
    stack.relay_with(&["--redis-url", &url])
}

#[tokio::test]
async fn the_documented_acl_is_enough_to_deliver_and_recover() {
    let stack = Stack::with_config(BRISK).await;
    stack.ask::<()>(&documented_acl()).await;
    stack.ask::<()>(&["HSET", "bull:orders:meta", "concurrency", "1"]).await;
    let _relay = relay_as(&stack, "sendoff:PASSWORD", "");
    stack.send("orders", 1..=100, "{}").await;
    send_with_each_option(&stack).await;
    stack.ask::<()>(&["FLUSHALL"]).await;
    holds_in_order(&stack.redis, "bull:orders", 100).await;
    has_each_option(&stack).await;
    assert_eq!(stack.ask::<Vec<redis::Value>>(&["ACL", "LOG"]).await, []);
}

#[tokio::test]
async fn a_missing_permission_holds_the_queue_and_leaves_nothing_half_written() {
    let stack = Stack::with_config(BRISK).await;
    stack.ask::<()>(&documented_acl()).await;
    let commands = ["xadd", "lpush", "zadd", "xtrim", "hdel", "incrby"];
    for (round, command) in (1..).zip(commands) {
        let queue = format!("without-{command}");
        stack.ask::<()>(&["ACL", "SETUSER", "sendoff", &format!("-{command}")]).await;
        let mut relay = relay_as(&stack, "sendoff:PASSWORD", "");
        stack.send(&queue, 1..=round, "{}").await;
        stack.stalled(&queue, &format!("may not run {}", command.to_uppercase())).await;
        assert_eq!(stack.ask::<Vec<String>>(&["KEYS", &format!("bull:{queue}:*")]).await, [""; 0]);

        stack.ask::<()>(&["ACL", "SETUSER", "sendoff", &format!("+{command}")]).await;
        holds_in_order(&stack.redis, &format!("bull:{queue}"), round).await;
        relay.terminate().await.unwrap();
    }
}

#[tokio::test]
async fn a_wrong_password_is_told_once_and_not_shown_and_the_database_number_is_used() {
    let stack = Stack::with_config(BRISK).await;
    stack.ask::<()>(&["ACL", "SETUSER", "app", "on", ">other", "~*", "+@all"]).await;
    stack.send("orders", 1..=10, "{}").await;
    let relay = relay_as(&stack, "app:hunter2/@#", "/3?family=0");
    let attempts = async || {
        let log: Vec<std::collections::HashMap<String, redis::Value>> =
            stack.ask(&["ACL", "LOG"]).await;
        log.first().is_some_and(|entry| matches!(entry["count"], redis::Value::Int(3..)))
    };
    eventually("three attempts", attempts).await;
    let log = relay.stderr();
    assert_eq!(log.matches("refused the user name or password").count(), 1, "{log}");
    assert!(!log.contains("hunter2"), "{log}");

    stack.ask::<()>(&["ACL", "SETUSER", "app", ">hunter2/@#"]).await;
    stack.drained().await;
    assert_eq!(stack.ask::<i32>(&["DBSIZE"]).await, 0);
    stack.ask::<()>(&["SWAPDB", "0", "3"]).await;
    holds_in_order(&stack.redis, "bull:orders", 10).await;
}

#[tokio::test]
async fn a_url_that_does_not_fit_the_server_is_told_why() {
    let stack = Stack::with_config(BRISK).await;
    let address = format!("127.0.0.1:{}", stack.redis.port());
    let says = async |url: String, cause| {
        stack.relay_with(&["--redis-url", &url]).wait_for_stderr(cause).await.unwrap();
    };
    says(format!("redis://{address}/99"), "cannot use database 99").await;
    says(format!("redis+cluster://{address}"), "not part of a cluster").await;
    says(format!("rediss://{address}"), "speak").await;
    stack.ask::<()>(&["CONFIG", "SET", "requirepass", "hunter2"]).await;
    says(format!("redis://{address}"), "it wants a password").await;
}

#[tokio::test]
async fn a_unix_socket_works() {
    let folder = tempfile::TempDir::new().unwrap();
    let socket = folder.path().join("redis.sock").display().to_string();
    let redis = Redis::builder().args(["--unixsocket", &socket]);
    let (postgres, redis) = tokio::join!(Postgres::start(), redis.start());
    let stack = Stack::on(postgres.unwrap(), redis.unwrap()).await;
    let _relay = stack.relay_with(&["--redis-url", &format!("redis+unix://{socket}")]);
    stack.send("orders", 1..=10, "{}").await;
    holds_in_order(&stack.redis, "bull:orders", 10).await;
}
