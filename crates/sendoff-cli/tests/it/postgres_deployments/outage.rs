//! An outage is not a failure.

use sendoff_testbed::{Proxy, eventually};

use crate::stack::{Stack, numbers};

#[tokio::test]
async fn an_outage_uses_no_attempt_and_makes_no_dead_letter() {
    let stack = Stack::with_config("[relay]\ntimeout = '1s'").await;
    let redis = Proxy::start(stack.redis.port()).await.unwrap();
    let _relay = stack.relay_with(&["--redis-url", &format!("redis://127.0.0.1:{}", redis.port())]);
    stack.send("orders", 1..=5, "null").await;
    stack.drained().await;
    let is_untouched_after = async |tries: usize| {
        let before = redis.connections();
        eventually("retries", async || redis.connections() >= before + tries).await;
        let untouched = "select count(*) = 5 from sendoff.messages \
                         where state = 'pending' and attempts = 0 and last_error is null";
        stack.value::<bool>(untouched).await
    };

    redis.hold_requests(true);
    stack.send("orders", 6..=10, "null").await;
    assert!(is_untouched_after(2).await);
    redis.refuse(true);
    redis.cut();
    assert!(is_untouched_after(4).await);

    redis.hold_requests(false);
    redis.refuse(false);
    stack.drained().await;
    assert_eq!(stack.waiting("orders").await, numbers(1..=10));
    assert_eq!(stack.count("delivered").await, 10);
    assert_eq!(stack.value::<i32>("select max(attempts) from sendoff.messages").await, 1);
}
