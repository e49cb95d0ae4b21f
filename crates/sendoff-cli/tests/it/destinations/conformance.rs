//! What every destination must do.

use std::collections::BTreeSet;

use super::scene::{Scene, Target, assert_in_order};
use crate::stack::numbers;

macro_rules! conformance {
    ($target:ty) => {
        conformance!($target:
            payloads_arrive_unchanged_with_their_id_topic_key_and_headers
            each_key_keeps_its_order
            an_outage_makes_no_dead_letter_and_holds_no_other_queue
            a_poison_message_is_dead_and_the_rest_flow
            a_relay_killed_in_mid_drain_loses_nothing_and_keeps_the_ids
        );
    };
    ($target:ty: $($test:ident)*) => {$(
        #[tokio::test]
        async fn $test() {
            $crate::destinations::conformance::$test::<$target>().await;
        }
    )*};
}

pub async fn payloads_arrive_unchanged_with_their_id_topic_key_and_headers<T: Target>() {
    let payloads = [
        r#"{"b":9007199254740993,"a":1.10}"#,
        r#""\u0000""#,
        r#""\ud800""#,
        "[1,[],{}]",
        "null",
        " {\"é\" :\n\"🦀\"} ",
    ];
    let mut scene = Scene::<T>::start().await;
    for payload in payloads {
        let sql = r#"select sendoff.send('orders', 'order.paid', $1::text, 'order-7', headers => '{"x-tenant": "a b"}')"#;
        scene.client.query(sql, &[&payload]).await.unwrap();
    }
    let _relay = scene.deliver().await;

    let ids: Vec<String> =
        scene.value("select array_agg(format('outbox-%s-%s', id, suffix) order by id) from sendoff.messages").await;
    let stored = payloads.into_iter().zip(ids);
    let kept: Vec<_> = stored.filter_map(|(payload, id)| Some((T::stored(payload)?, id))).collect();
    assert_eq!(scene.count("delivered").await, kept.len() as i64);
    for (message, (payload, id)) in scene.first_copies(kept.len()).await.iter().zip(kept) {
        assert_eq!((&*message.payload, &message.id, &*message.topic), (payload, &id, "order.paid"));
        if !T::IS_BULLMQ {
            assert_eq!(
                (message.key.as_deref(), &*message.headers["x-tenant"]),
                (Some("order-7"), "a b")
            );
        }
    }
}

pub async fn each_key_keeps_its_order<T: Target>() {
    let mut scene = Scene::<T>::start().await;
    scene.send_keyed(1..=1200, "n % 7").await;
    let _relay = scene.relay();
    for first in (1201..=1500).step_by(10) {
        scene.send_keyed(first..=first + 9, "n % 7").await;
    }
    scene.drained().await;
    assert_in_order(&scene.first_copies(1500).await, 1500, 7);
    assert_eq!(scene.target.received().await.len(), 1500);
}

pub async fn an_outage_makes_no_dead_letter_and_holds_no_other_queue<T: Target>() {
    let mut scene = Scene::<T>::start().await;
    if !T::IS_BULLMQ {
        scene.configure("", "retry = ['1ms']");
    }
    scene.send_keyed(1..=20, "n % 20").await;
    let relay = scene.deliver().await;

    scene.target.go_down().await;
    scene.send_keyed(21..=1500, "n % 20").await;
    scene.stalled("orders", "is unavailable").await;
    scene.send("emails", 1..=100, "{}").await;
    scene.until("(select count(*) from sendoff.messages where state = 'delivered') = 120").await;
    assert_eq!(scene.waiting("emails").await, numbers(1..=100));

    scene.target.come_back().await;
    scene.drained().await;
    assert_eq!(scene.count("dead").await, 0);
    assert_in_order(&scene.first_copies(1500).await, 1500, 20);
    scene.until("not exists (select from sendoff.queues where stall is not null)").await;
    assert!(relay.stderr().lines().count() < 20, "{}", relay.stderr());
}

pub async fn a_poison_message_is_dead_and_the_rest_flow<T: Target>() {
    let mut scene = Scene::<T>::start().await;
    let poison = scene.target.poison().await;
    scene.send_keyed(1..=500, "n % 10").await;
    scene.send_payload(&poison, "3").await;
    scene.send_keyed(501..=999, "n % 10").await;
    let relay = scene.deliver().await;

    let dead = "select array_agg(id) from sendoff.messages where state = 'dead' and last_error <> '' and attempts = 1";
    assert_eq!(scene.value::<Vec<i64>>(dead).await, [501]);
    assert_in_order(&scene.first_copies(999).await, 999, 10);
    assert!(relay.stderr().lines().count() < 10, "{}", relay.stderr());
}

pub async fn a_relay_killed_in_mid_drain_loses_nothing_and_keeps_the_ids<T: Target>() {
    let mut scene = Scene::<T>::start().await;
    scene.send_keyed(1..=2000, "n % 50").await;
    // The relay cannot mark this row, so it dies with messages that were accepted and not marked.
    let blocker = scene.postgres.client().await.unwrap();
    blocker
        .batch_execute("begin; select from sendoff.messages where id = 700 for update")
        .await
        .unwrap();
    let mut relay = scene.relay();
    let blocked = "from pg_stat_activity where wait_event = 'transactionid'";
    scene.until(&format!("exists (select {blocked})")).await;
    relay.kill().await.unwrap();
    scene.sql(&format!("select pg_terminate_backend(pid, 10000) {blocked}")).await;
    blocker.batch_execute("rollback").await.unwrap();

    let _relay = scene.deliver().await;
    assert_in_order(&scene.first_copies(2000).await, 2000, 50);
    let copies = scene.target.received().await.into_iter();
    assert_eq!(
        copies.map(|message| (message.id, message.payload)).collect::<BTreeSet<_>>().len(),
        2000
    );
}
