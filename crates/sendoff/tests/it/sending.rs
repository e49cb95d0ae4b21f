use sendoff_testbed::Postgres;

use crate::database::*;

#[tokio::test]
async fn only_committed_messages_exist() {
    let (_postgres, client) = migrated().await;
    let script = "
        begin; select sendoff.send('q', 'rolled back', '1'); rollback;
        begin; select sendoff.send('q', 'before', '1');
        savepoint s; select sendoff.send('q', 'undone', '1'); rollback to s;
        select sendoff.send('q', 'after', '1'); commit";
    client.batch_execute(script).await.unwrap();
    assert_eq!(topics(&client).await, ["before", "after"]);
}

#[tokio::test]
async fn text_and_json_payloads_are_stored_unchanged() {
    let (_postgres, client) = migrated().await;
    for payload in FRAGILE_PAYLOADS {
        let literals = format!(
            "truncate sendoff.messages;
             select sendoff.send('q', 't', '{payload}'), sendoff.send('q', 't', '{payload}'::json)"
        );
        client.batch_execute(&literals).await.unwrap();
        client.execute("select sendoff.send('q', 't', $1)", &[payload]).await.unwrap();
        assert_eq!(
            texts(&client, "select payload::text from sendoff.messages").await,
            [*payload; 3]
        );
    }
}

#[tokio::test]
async fn every_argument_is_stored_without_nulls_and_counted_in_the_size() {
    let (_postgres, client) = migrated().await;
    let script = r#"
        select sendoff.send('q', 't', '{"é":1}'::jsonb, key => 'k', headers => '{"a": "b", "c": null}',
            options => '{"delay": 5000.0, "repeat": null, "removeOnFail": {"age": 1e1, "count": null}}');
        select sendoff.send('q', 't', '12'::json, options => 'null', headers => '{"c": null}')"#;
    client.batch_execute(script).await.unwrap();
    let stored = "select concat_ws('|', payload, key, options, headers, size) from sendoff.messages order by id";
    assert_eq!(
        texts(&client, stored).await,
        [r#"{"é": 1}|k|{"delay": 5000, "removeOnFail": {"age": 10}}|{"a": "b"}|63"#, "12|2"]
    );
}

#[tokio::test]
async fn the_transaction_has_its_id_before_the_message_does() {
    let (_postgres, client) = migrated().await;
    let spy = "
        create function public.spy() returns bigint language sql
            return coalesce(pg_current_xact_id_if_assigned()::text::bigint, 0);
        alter table sendoff.messages alter id set default public.spy()";
    client.batch_execute(spy).await.unwrap();
    let ids = texts(&client, "select sendoff.send('q', 't', '1')::text").await;
    assert_ne!(ids, ["0"]);
}

#[tokio::test]
async fn sending_opens_no_subtransaction() {
    let (_postgres, client) = migrated().await;
    let script =
        r#"begin; select sendoff.send('q', 't', '1', 'k', '{"attempts": 2}', '{"a": "b"}')"#;
    client.batch_execute(script).await.unwrap();
    let own = "select (xmin = pg_current_xact_id()::xid)::text from sendoff.messages";
    assert_eq!(texts(&client, own).await, ["true"]);
}

#[tokio::test]
async fn two_phase_commit_works_once_notify_is_off() {
    let (postgres, client) =
        migrated_from(Postgres::builder().setting("max_prepared_transactions", 2)).await;
    let sleeper = postgres.client().await.unwrap();
    sleeper.batch_execute("select pg_advisory_lock(1936027236, sendoff.bell('q'))").await.unwrap();
    let prepare = |setup: &str, topic: &str| {
        format!("begin; {setup}; select sendoff.send('q', '{topic}', '1'); prepare transaction 'p'")
    };

    client.batch_execute(&prepare("set local sendoff.notify = OFF", "local")).await.unwrap();
    client.batch_execute("commit prepared 'p'").await.unwrap();
    // The next transaction rings again.
    assert!(failure(&client, &prepare("", "rang")).await.message().contains("NOTIFY"));

    client.batch_execute("update sendoff.settings set notify = false").await.unwrap();
    client.batch_execute(&prepare("", "global")).await.unwrap();
    client.batch_execute("commit prepared 'p'").await.unwrap();
    assert_eq!(topics(&client).await, ["local", "global"]);
}

#[tokio::test]
async fn a_case_insensitive_collation_does_not_break_the_checks() {
    let (_postgres, client) = migrated().await;
    let script = r#"
        create collation loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        select sendoff.send('q' collate loose, 't', '1', 'k', '{"jobId": "META"}', '{"a": "b"}')"#;
    client.batch_execute(script).await.unwrap();
    assert_eq!(topics(&client).await, ["t"]);
}
