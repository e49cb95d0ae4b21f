//! Old messages are deleted, unless they may still be needed.

use super::interruption::worker;
use crate::stack::Stack;

const AGE: &str = "update sendoff.messages set created_at = now() - interval '8 days', \
                   published_at = now() - interval '8 days' + id * interval '1 ms'";

#[tokio::test]
async fn old_messages_are_deleted_in_small_batches_and_recent_ones_stay() {
    let stack = Stack::start().await;
    stack
        .sql(&format!(
            "insert into sendoff.messages (queue, topic, payload, state)
             select 'orders', 'old', '1', case when n % 2 = 0 then 'delivered' else 'deduplicated' end
             from generate_series(1, 12000) as n;
             {AGE};
             insert into sendoff.messages (queue, topic, payload, state, published_at)
             values ('orders', 'recent', '1', 'delivered', now() - interval '6 days');
             insert into sendoff.queues (name) values ('orders');

             create table deletions (transaction xid8, messages bigint);
             create function record() returns trigger language plpgsql as $$ begin
                 insert into deletions select pg_current_xact_id(), count(*) from gone;
                 return null;
             end $$;
             create trigger record after delete on sendoff.messages
             referencing old table as gone for each statement execute function record()"
        ))
        .await;
    let _relay = stack.relay();

    stack.until("not exists (select from sendoff.messages where topic = 'old')").await;
    assert_eq!(stack.count("delivered").await, 1);
    let largest =
        "select sum(messages)::bigint from deletions group by transaction order by 1 desc limit 1";
    assert!(stack.value::<i64>(largest).await <= 2000);
}

#[tokio::test]
async fn pending_dead_and_unfinished_messages_are_never_deleted() {
    const LEFT: &str = "select array_agg(state order by id) from sendoff.messages";
    let config = "[relay]\nretention = '1s'\n[queues.orders]\njob_options = { sizeLimit = 100 }";
    let stack = Stack::with_config(config).await;
    stack.ask::<()>(&["HSET", "bull:paused:meta", "paused", "1"]).await;
    stack.send("paused", 1..=1, "null").await;
    stack.sql("select sendoff.send('orders', 'test', to_json(repeat('x', 200)))").await;
    stack.send("orders", 3..=3, r#"{"jobId": "same"}"#).await;
    let _relay = stack.relay();
    stack.until("select count(*) = 1 from sendoff.messages where state = 'pending'").await;
    stack.stalled("paused", "paused").await;
    stack.sql(AGE).await;

    // The duplicate is the youngest, so the pass that deletes it has looked at all the others.
    stack.send("orders", 4..=4, r#"{"jobId": "same"}"#).await;
    stack.until("not exists (select from sendoff.messages where id = 4)").await;
    assert_eq!(stack.value::<Vec<String>>(LEFT).await, ["pending", "dead", "delivered"]);

    let _worker = worker(&stack).await;
    stack.until("not exists (select from sendoff.messages where id = 3)").await;
    assert_eq!(stack.value::<Vec<String>>(LEFT).await, ["pending", "dead"]);
}
