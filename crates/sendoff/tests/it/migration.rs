use sendoff::schema::{self, Error, Migrated, Status, VERSION};
use sendoff_testbed::Postgres;

use crate::database::*;

#[tokio::test]
async fn a_second_migration_changes_nothing() {
    let postgres = Postgres::start().await.unwrap();
    let client = postgres.client().await.unwrap();
    assert_eq!(schema::status(&client).await.unwrap(), Status::Missing);
    assert_eq!(schema::migrate(&client).await.unwrap(), Migrated { from: 0, to: VERSION });
    client.batch_execute("select sendoff.send('q', 'kept', '1')").await.unwrap();
    assert_eq!(schema::migrate(&client).await.unwrap(), Migrated { from: VERSION, to: VERSION });
    assert_eq!(schema::status(&client).await.unwrap(), Status::Current { version: VERSION });
    assert_eq!(topics(&client).await, ["kept"]);
}

#[tokio::test]
async fn five_migrations_at_once_with_one_killed_apply_the_schema_once() {
    let builder = Postgres::builder().setting("default_transaction_isolation", "serializable");
    let postgres = builder.start().await.unwrap();
    let admin = postgres.client().await.unwrap();
    // Stops a migration half-way, for as long as this session holds the lock.
    let trap = "
        create function trap() returns event_trigger language plpgsql
            as $$ begin perform pg_advisory_xact_lock(7); end $$;
        create event trigger trap on ddl_command_end when tag in ('CREATE INDEX') execute function trap();
        select pg_advisory_lock(7)";
    admin.batch_execute(trap).await.unwrap();
    let mut migrations = tokio::task::JoinSet::new();
    for _ in 0..5 {
        let client = postgres.client().await.unwrap();
        migrations.spawn(async move { schema::migrate(&client).await.ok().map(|done| done.from) });
    }
    until_sessions_wait_for_locks(&admin, 5).await;
    let kill =
        "select pg_terminate_backend(pid, 60000) from pg_locks where objid = 7 and not granted;
                select pg_advisory_unlock(7)";
    admin.batch_execute(kill).await.unwrap();

    let mut found = migrations.join_all().await;
    found.sort();
    assert_eq!(found, [None, Some(0), Some(VERSION), Some(VERSION), Some(VERSION)]);
    admin.batch_execute("select sendoff.send('q', 't', '1')").await.unwrap();
}

#[tokio::test]
async fn the_printed_sql_belongs_to_the_callers_transaction_and_leaves_no_setting() {
    let postgres = Postgres::start().await.unwrap();
    let client = postgres.client().await.unwrap();
    client.batch_execute(&format!("begin; {}; rollback", schema::sql())).await.unwrap();
    assert_eq!(schema::status(&client).await.unwrap(), Status::Missing);
    client.batch_execute(&schema::sql()).await.unwrap();
    assert_eq!(schema::migrate(&client).await.unwrap().from, VERSION);
    let left = "select name from pg_settings where source = 'session'
                union all select locktype from pg_locks where locktype = 'advisory'
                union all select statement from pg_prepared_statements where statement not like '%pg_locks%'";
    assert_eq!(texts(&client, left).await, [""; 0]);
}

#[tokio::test]
async fn a_role_needs_only_an_empty_schema_of_its_own() {
    let postgres = Postgres::start().await.unwrap();
    let admin = postgres.client().await.unwrap();
    admin.batch_execute("create role owner login").await.unwrap();
    let client = postgres.client_as("owner").await.unwrap();
    let error = schema::migrate(&client).await.unwrap_err();
    assert!(error.help().unwrap().contains("create schema sendoff authorization"), "{error}");

    admin.batch_execute("create schema sendoff authorization owner").await.unwrap();
    assert_eq!(schema::migrate(&client).await.unwrap().to, VERSION);
    client.batch_execute("select sendoff.send('q', 't', '1')").await.unwrap();
}

#[tokio::test]
async fn a_later_schema_is_fit_until_it_says_otherwise() {
    let (_postgres, client) = migrated().await;
    let record = "insert into sendoff.migrations values ($1, $2)";
    client.execute(record, &[&(VERSION + 1), &VERSION]).await.unwrap();
    assert_eq!(schema::status(&client).await.unwrap(), Status::Current { version: VERSION + 1 });
    client.execute(record, &[&(VERSION + 2), &(VERSION + 1)]).await.unwrap();
    assert_eq!(schema::status(&client).await.unwrap(), Status::TooNew { version: VERSION + 2 });
    assert!(matches!(schema::migrate(&client).await, Err(Error::TooNew { .. })));
}

#[tokio::test]
async fn a_database_that_is_not_utf8_is_refused() {
    let postgres = Postgres::start().await.unwrap();
    let create = "create database latin encoding 'LATIN1' locale 'C' template template0";
    postgres.client().await.unwrap().batch_execute(create).await.unwrap();
    let mut config: tokio_postgres::Config = postgres.url().parse().unwrap();
    let (client, connection) = config.dbname("latin").connect(tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    let error = schema::migrate(&client).await.unwrap_err();
    assert_eq!(error.to_string(), "the database's encoding is LATIN1, and Sendoff needs UTF8");
    assert!(failure(&client, &schema::sql()).await.message().contains("UTF8"));
}
