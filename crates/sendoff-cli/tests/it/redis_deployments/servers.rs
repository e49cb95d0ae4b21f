//! Each server that the manual names.

use sendoff_testbed::{BullMq, Postgres, Redis, RedisBuild, Worker};

use super::{has_each_option, holds_in_order, send_with_each_option};
use crate::stack::{Stack, numbers, ran};

async fn delivers_and_recovers(build: RedisBuild) {
    let (postgres, redis) = tokio::join!(Postgres::start(), Redis::builder().build(build).start());
    let mut stack = Stack::on(postgres.unwrap(), redis.unwrap()).await;
    let _relay = stack.relay();
    stack.send("orders", 1..=300, "{}").await;
    send_with_each_option(&stack).await;
    holds_in_order(&stack.redis, "bull:orders", 300).await;

    stack.redis.restart().await.unwrap();
    holds_in_order(&stack.redis, "bull:orders", 300).await;
    has_each_option(&stack).await;
    let worker = Worker::start(BullMq::V6, &stack.redis.url(), "orders").await.unwrap();
    assert_eq!(ran(&worker.wait_for(300).await.unwrap()), numbers(1..=300));
}

#[tokio::test]
async fn redis_7_gets_its_jobs_and_gets_them_back_after_a_wipe() {
    delivers_and_recovers(RedisBuild::V7).await;
}

#[tokio::test]
async fn redis_8_gets_its_jobs_and_gets_them_back_after_a_wipe() {
    delivers_and_recovers(RedisBuild::V8).await;
}

#[tokio::test]
async fn valkey_gets_its_jobs_and_gets_them_back_after_a_wipe() {
    delivers_and_recovers(RedisBuild::Valkey).await;
}
