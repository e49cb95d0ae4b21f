//! The order that rows keep when they are deleted as they move, and what it costs.

use std::ops::RangeInclusive;

use sendoff_relay::config::{Columns, Table};
use sendoff_relay::existing_table::Mover;
use sendoff_testbed::eventually;

use super::shop::{Shop, table};

async fn insert(shop: &Shop, numbers: RangeInclusive<i32>) {
    let (first, last) = numbers.into_inner();
    shop.run(&format!("insert into outbox (type) select generate_series({first}, {last})")).await;
}

/// Moves until the mover has no more, and gives the topics of all messages.
async fn drain(shop: &Shop, mover: &Mover) -> Vec<i32> {
    while shop.move_rows(mover).await.more {}
    let topics = shop.texts("select topic from sendoff.messages order by id").await;
    topics.iter().map(|topic| topic.parse().unwrap()).collect()
}

#[tokio::test]
async fn rows_keep_the_order_of_transactions_and_statements_wherever_they_are_stored() {
    let shop = Shop::open_debezium().await;
    let mover = shop.mover(&table()).await;
    insert(&shop, 1..=2000).await;
    shop.run("delete from outbox").await;
    // In the middle of one transaction, a vacuum frees the first pages for its later rows.
    let writer = shop.postgres.client().await.unwrap();
    let one_by_one = |range| {
        format!(
            "do $$ begin for n in {range} loop insert into outbox (type) values (n); end loop; end $$"
        )
    };
    writer.batch_execute(&format!("begin; {}", one_by_one("1..750"))).await.unwrap();
    shop.run("vacuum (truncate false) outbox").await;
    writer.batch_execute(&format!("{}; commit", one_by_one("751..1500"))).await.unwrap();
    shop.run("vacuum freeze outbox").await;
    for n in 1501..=1600 {
        insert(&shop, n..=n).await;
    }
    let expected = Vec::from_iter(1..=1600);
    let stored = shop.texts("select type from outbox order by ctid").await;
    assert!(!stored.iter().map(|n| n.parse::<i32>().unwrap()).filter(|n| *n <= 1500).is_sorted());
    assert_eq!(drain(&shop, &mover).await, expected);
}

#[tokio::test]
async fn an_order_column_keeps_the_order_of_inserts_where_transactions_overlap() {
    let shop = Shop::open_debezium().await;
    let early = shop.postgres.client().await.unwrap();
    let overlap = async |first: i32| {
        early.batch_execute("begin; select pg_current_xact_id()").await.unwrap();
        insert(&shop, first..=first).await;
        let second = format!("insert into outbox (type) values ({}); commit", first + 1);
        early.batch_execute(&second).await.unwrap();
    };
    overlap(1).await;
    assert_eq!(drain(&shop, &shop.mover(&table()).await).await, [2, 1]);

    shop.run("alter table outbox add seq bigint generated always as identity").await;
    overlap(3).await;
    assert_eq!(drain(&shop, &shop.inspect(&table()).await.unwrap()).await[2..], [3, 4]);

    shop.run("alter table outbox drop seq, add at timestamptz default clock_timestamp()").await;
    overlap(5).await;
    let timed =
        Table { columns: Columns { order: Some("at".into()), ..Columns::default() }, ..table() };
    assert_eq!(drain(&shop, &shop.inspect(&timed).await.unwrap()).await[4..], [5, 6]);
}

#[tokio::test]
async fn a_late_commit_and_a_locked_row_move_later() {
    let shop = Shop::open_debezium().await;
    let (mover, other) = (shop.mover(&table()).await, shop.postgres.client().await.unwrap());
    insert(&shop, 1..=3).await;
    let hold = "begin; select from outbox where type = '2' for update; insert into outbox (type) values (4)";
    other.batch_execute(hold).await.unwrap();
    insert(&shop, 5..=5).await;
    assert_eq!(drain(&shop, &mover).await, [1, 3, 5]);
    other.batch_execute("commit").await.unwrap();
    assert_eq!(drain(&shop, &mover).await, [1, 3, 5, 2, 4]);
}

#[tokio::test]
async fn a_batch_that_fails_or_has_no_lease_deletes_nothing_and_is_not_passed_by() {
    let shop = Shop::open_debezium().await;
    let mover = shop.mover(&table()).await;
    insert(&shop, 1..=2500).await;
    assert_eq!(mover.move_rows(&shop.database, Default::default()).await.unwrap().rows, 0);
    assert_eq!(shop.move_rows(&mover).await.rows, 1000);

    shop.run("alter table sendoff.messages add constraint broken check (topic <> '1500')").await;
    let owner = shop.texts("select owner::text from sendoff.queues").await[0].parse().unwrap();
    mover.move_rows(&shop.database, owner).await.unwrap_err();
    shop.run("alter table sendoff.messages drop constraint broken").await;
    assert_eq!(drain(&shop, &mover).await, Vec::from_iter(1..=2500));
}

#[tokio::test]
async fn a_backlog_of_200_000_rows_is_read_a_few_times_and_not_once_a_batch() {
    let shop = Shop::open_debezium().await;
    // Statistics that say "empty" are the usual ones, and invite the worst plans.
    shop.run("analyze outbox").await;
    insert(&shop, 1..=200_000).await;
    assert!(drain(&shop, &shop.mover(&table()).await).await.into_iter().eq(1..=200_000));

    // A backend reports its counts when it ends.
    shop.run("select pg_terminate_backend(pid) from pg_stat_activity where usename = 'relay'")
        .await;
    let read = "select (seq_tup_read + idx_tup_fetch)::text from pg_stat_user_tables \
                where relname = 'outbox' and n_tup_del = 200000";
    eventually("the counts are in", async || !shop.texts(read).await.is_empty()).await;
    let read: i64 = shop.texts(read).await[0].parse().unwrap();
    assert!(read <= 5 * 200_000, "{read} rows were read");
}
