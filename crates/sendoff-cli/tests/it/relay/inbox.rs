//! Old claims are deleted.

use crate::stack::Stack;

const LEFT: &str = "select array_agg(distinct consumer) from sendoff.inbox";

async fn add_claims(stack: &Stack, consumer: &str, count: u32, age: &str) {
    let claims = format!("select '{consumer}', n, now() - interval '{age}'");
    stack
        .sql(&format!("insert into sendoff.inbox {claims} from generate_series(1, {count}) n"))
        .await;
}

#[tokio::test]
async fn relays_delete_old_claims_in_small_batches_without_waiting_for_each_other() {
    let stack = Stack::start().await;
    add_claims(&stack, "held", 1, "40 days").await;
    add_claims(&stack, "old", 15_000, "31 days").await;
    add_claims(&stack, "recent", 10, "29 days").await;
    stack
        .sql(
            "create role courier login; select sendoff.grant_relay('courier');
             create table deletions (claims bigint);
             create function record() returns trigger language plpgsql security definer as $$ begin
                 insert into deletions select count(*) from gone;
                 return null;
             end $$;
             create trigger record after delete on sendoff.inbox
             referencing old table as gone for each statement execute function record()",
        )
        .await;
    let holder = stack.postgres.client().await.unwrap();
    holder.batch_execute("begin; delete from sendoff.inbox where consumer = 'held'").await.unwrap();
    let url = stack.postgres.url_as("courier");
    let _relays = [(); 3].map(|()| stack.relay_with(&["--database-url", &url]));

    stack.until("not exists (select from sendoff.inbox where consumer = 'old')").await;
    assert_eq!(stack.value::<Vec<String>>(LEFT).await, ["held", "recent"]);
    assert!(stack.value::<i64>("select max(claims) from deletions").await <= 2000);
}

#[tokio::test]
async fn a_running_relay_forgets_a_claim_when_its_time_is_up() {
    let stack = Stack::start().await;
    stack.sql("update sendoff.settings set inbox_retention = '1 second'").await;
    let _relay = stack.relay();
    for _ in 0..2 {
        assert!(stack.value::<bool>("select sendoff.claim('billing', '1')").await);
        stack.until("not exists (select from sendoff.inbox)").await;
    }
}

#[tokio::test]
async fn without_a_retention_claims_stay() {
    let stack = Stack::start().await;
    add_claims(&stack, "ancient", 1, "50 years").await;
    stack
        .sql(
            "create table passes ();
             create function record() returns trigger language plpgsql as $$ begin
                 insert into passes default values;
                 return null;
             end $$;
             create trigger record after delete on sendoff.inbox execute function record()",
        )
        .await;
    for retention in ["null", "'100000 years'"] {
        let set = format!("update sendoff.settings set inbox_retention = {retention}");
        stack.sql(&format!("{set}; delete from passes")).await;
        let _relay = stack.relay();
        stack.until("exists (select from passes)").await;
        assert_eq!(stack.value::<Vec<String>>(LEFT).await, ["ancient"]);
    }
}
