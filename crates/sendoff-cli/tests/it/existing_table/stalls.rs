//! A table's rows never stop moving in silence.

use sendoff_testbed::Process;

use super::shop::COMMON_TABLE;
use crate::stack::Stack;

const FLAGS: [&str; 4] = ["--table", "outbox", "--queue", "orders"];
const INSERT: &str = r#"insert into outbox (topic, payload) values ('test', '{"n": 1}')"#;

#[tokio::test]
async fn relays_without_the_table_leave_its_queue_alone() {
    let stack = Stack::start().await;
    stack.sql(COMMON_TABLE).await;
    // By score alone, one of these would nearly always get the queue.
    let _others: Vec<_> = (0..9).map(|_| stack.relay()).collect();
    let _relay = stack.relay_with(&FLAGS);
    stack.until("select count(*) = 10 from sendoff.relays").await;

    stack.sql(INSERT).await;
    stack.until("exists (select from sendoff.messages where state = 'delivered')").await;
    assert_eq!(stack.waiting("orders").await, [1]);
}

#[tokio::test]
async fn a_table_that_refuses_its_marks_is_named_until_it_is_mended() {
    let stack = Stack::start().await;
    stack.sql(COMMON_TABLE).await;
    stack.sql("alter table outbox add constraint audit check (published_at is null)").await;
    stack.sql(INSERT).await;
    let relay = stack.relay_with(&FLAGS);
    stack.stalled("orders", "the rows of table outbox cannot be moved").await;
    relay.wait_for_stderr("waiting for table outbox: new row").await.unwrap();
    assert!(!relay.stderr().contains("is available"));

    stack.sql("alter table outbox drop constraint audit").await;
    stack.until("select stall is null from sendoff.queues").await;
    stack.drained().await;
    assert_eq!(stack.waiting("orders").await, [1]);
}

#[tokio::test]
async fn a_table_whose_queue_is_left_out_is_wrong_use() {
    let stack = Stack::start().await;
    let mut relay =
        Process::spawn(stack.command(&["relay", "--only", "emails"]).args(FLAGS)).unwrap();
    assert_eq!(relay.wait().await.unwrap().code(), Some(2));
    assert!(relay.stderr().contains("add the queue to --only"));
}
