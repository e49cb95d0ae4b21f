//! Redis as it is run in production: Sentinel, Cluster, TLS, ACL users, and each server that we support.

mod sentinel;

use sendoff_testbed::{Redis, eventually};

use crate::stack::{numbers, waiting};

/// Waits until `redis` has `count` jobs under `base`, which must be 1 to `count`, in order.
async fn holds_in_order(redis: &Redis, base: &str, count: i32) {
    let list = format!("{base}:wait");
    let arrived = async || redis.ask::<i32>(&["LLEN", &list]).await.is_ok_and(|n| n >= count);
    eventually(&format!("{count} jobs in {list}"), arrived).await;
    assert_eq!(waiting(redis, base).await, numbers(1..=count));
}
