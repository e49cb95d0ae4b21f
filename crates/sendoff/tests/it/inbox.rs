use sendoff::inbox::tokio_postgres::once;
use sendoff::{Error, Inbox, Outbox};
use sendoff_testbed::Postgres;
use tokio::task::JoinSet;
use tokio_postgres::Client;
use tokio_postgres::error::SqlState;

use crate::client::message;
use crate::database::*;

type Failure = Box<dyn std::error::Error + Send + Sync>;

const ISOLATIONS: [&str; 3] = ["read committed", "repeatable read", "serializable"];

async fn claim(client: &Client, consumer: &str, id: &str) -> Result<bool, tokio_postgres::Error> {
    Ok(client.query_one("select sendoff.claim($1, $2)", &[&consumer, &id]).await?.get(0))
}

/// Sets the isolation of later sessions, and holds the claim of that name in an open transaction.
async fn attempt_in_progress(postgres: &Postgres, isolation: &str) -> Client {
    let first = postgres.client().await.unwrap();
    let set = format!("alter role current_user set default_transaction_isolation = '{isolation}'");
    first.batch_execute(&set).await.unwrap();
    first.batch_execute("begin").await.unwrap();
    assert!(claim(&first, "c", isolation).await.unwrap());
    first
}

#[tokio::test]
async fn a_claim_is_true_once_for_each_consumer_and_rolls_back() {
    let (_postgres, mut client) = migrated().await;
    assert!(client.transaction().await.unwrap().claim("billing", "1").await.unwrap());

    let mut transaction = client.transaction().await.unwrap();
    assert!(transaction.transaction().await.unwrap().claim("billing", "1").await.unwrap());
    assert!(transaction.claim("billing", "1").await.unwrap());
    assert!(!transaction.claim("billing", "1").await.unwrap());
    transaction.commit().await.unwrap();

    assert!(!claim(&client, "billing", "1").await.unwrap());
    assert!(claim(&client, "billing", "2").await.unwrap());
    assert!(claim(&client, "emails", "1").await.unwrap());
}

#[tokio::test]
async fn a_missing_or_overlong_name_is_refused() {
    let (_postgres, mut client) = migrated().await;
    for (arguments, reason) in [
        ("null, 'm'", "consumer is null"),
        ("repeat('c', 256), 'm'", "consumer is 256 bytes"),
        ("'c', null", "message_id is null"),
        ("'c', repeat('m', 1025)", "message_id is 1025 bytes"),
    ] {
        let error = failure(&client, &format!("select sendoff.claim({arguments})")).await;
        assert_eq!(error.message(), format!("sendoff.claim: {reason}"));
    }
    assert!(claim(&client, &"c".repeat(255), &"m".repeat(1024)).await.unwrap());
    let error = client.transaction().await.unwrap().claim("c", "").await.unwrap_err();
    assert!(matches!(error, Error::Refused { .. }), "{error}");
}

#[tokio::test]
async fn a_copy_that_waited_for_a_commit_never_gets_the_claim() {
    let (postgres, client) = migrated().await;
    for isolation in ISOLATIONS {
        let first = attempt_in_progress(&postgres, isolation).await;
        let copy = postgres.client().await.unwrap();
        let (outcome, ()) = tokio::join!(claim(&copy, "c", isolation), async {
            until_sessions_wait_for_locks(&client, 1).await;
            first.batch_execute("commit").await.unwrap();
        });
        if isolation == "read committed" {
            assert!(!outcome.unwrap());
        } else {
            assert_eq!(outcome.unwrap_err().code(), Some(&SqlState::T_R_SERIALIZATION_FAILURE));
        }
        assert!(!claim(&copy, "c", isolation).await.unwrap());
    }
}

#[tokio::test]
async fn twenty_copies_behind_a_failed_attempt_have_one_effect() {
    let (postgres, client) = migrated().await;
    for isolation in ISOLATIONS {
        let first = attempt_in_progress(&postgres, isolation).await;
        let mut copies = JoinSet::new();
        for _ in 0..20 {
            let mut client = postgres.client().await.unwrap();
            copies.spawn(async move {
                once(&mut client, "c", isolation, async |transaction| {
                    Ok::<_, Failure>(transaction.send(&message(isolation)).await?)
                })
                .await
                .unwrap()
            });
        }
        until_sessions_wait_for_locks(&client, 20).await;
        first.batch_execute("rollback").await.unwrap();
        assert_eq!(copies.join_all().await.iter().flatten().count(), 1, "{isolation}");
    }
    assert_eq!(topics(&client).await, ISOLATIONS);
}

#[tokio::test]
async fn failed_work_is_undone_and_can_be_retried() {
    let (_postgres, mut client) = migrated().await;
    let mut attempt = async |topic: &str| {
        once(&mut client, "c", "m", async |transaction| {
            transaction.send(&message(topic)).await?;
            match topic {
                "fails" => return Err(Failure::from("the card was declined")),
                "ignores an error" => drop(transaction.batch_execute("select 1 / 0").await),
                _ => {}
            }
            Ok(7)
        })
        .await
    };
    assert_eq!(attempt("fails").await.unwrap_err().to_string(), "the card was declined");
    assert!(attempt("ignores an error").await.is_err());
    assert_eq!(attempt("works").await.unwrap(), Some(7));
    assert_eq!(attempt("is late").await.unwrap(), None);
    assert_eq!(topics(&client).await, ["works"]);
}

#[cfg(feature = "sqlx")]
mod with_sqlx {
    use sendoff::inbox::sqlx::once;
    use sqlx::Executor;
    use sqlx::postgres::PgPoolOptions;

    use super::*;

    #[tokio::test]
    async fn twenty_copies_behind_a_failed_attempt_have_one_effect() {
        let (postgres, client) = migrated().await;
        for isolation in ISOLATIONS {
            let first = attempt_in_progress(&postgres, isolation).await;
            let pool = PgPoolOptions::new().max_connections(20).connect(&postgres.url()).await;
            let (pool, mut copies) = (pool.unwrap(), JoinSet::new());
            for _ in 0..20 {
                let pool = pool.clone();
                copies.spawn(async move {
                    once(&pool, "c", isolation, async |transaction| {
                        Ok::<_, Failure>(transaction.send(&message(isolation)).await?)
                    })
                    .await
                    .unwrap()
                });
            }
            until_sessions_wait_for_locks(&client, 20).await;
            first.batch_execute("rollback").await.unwrap();
            assert_eq!(copies.join_all().await.iter().flatten().count(), 1, "{isolation}");
        }
        assert_eq!(topics(&client).await, ISOLATIONS);
    }

    #[tokio::test]
    async fn failed_work_is_undone_and_can_be_retried() {
        let (postgres, client) = migrated().await;
        let pool = PgPoolOptions::new().connect(&postgres.url()).await.unwrap();
        let attempt = async |topic: &str| {
            once(&pool, "c", "m", async |transaction| {
                transaction.send(&message(topic)).await?;
                match topic {
                    "fails" => return Err(Failure::from("the card was declined")),
                    "ignores an error" => drop(transaction.execute("select 1 / 0").await),
                    _ => {}
                }
                Ok(7)
            })
            .await
        };
        assert_eq!(attempt("fails").await.unwrap_err().to_string(), "the card was declined");
        assert!(attempt("ignores an error").await.is_err());
        assert_eq!(attempt("works").await.unwrap(), Some(7));
        assert_eq!(attempt("is late").await.unwrap(), None);
        assert_eq!(topics(&client).await, ["works"]);
    }
}
