//! SIGTERM and SIGINT.

use std::process::Command;

use sendoff_testbed::{Postgres, Process, eventually};

use super::terminal::{Terminal, dead_url};

#[tokio::test]
async fn either_signal_stops_a_relay_that_waits_for_its_servers() {
    let mut terminal = Terminal::new();
    terminal.export("DATABASE_URL", dead_url("postgres")).export("REDIS_URL", dead_url("redis"));
    for name in ["SIGTERM", "SIGINT"] {
        let mut relay = Process::spawn(terminal.command(&["relay"])).unwrap();
        relay.wait_for_stderr("cannot connect to PostgreSQL").await.unwrap();
        let status =
            if name == "SIGTERM" { relay.terminate().await } else { relay.interrupt().await };
        let log = relay.stderr();
        assert_eq!((status.unwrap().code(), relay.stdout().as_str()), (Some(0), ""), "{log}");
        assert!(log.contains(name) && !log.contains("hunter2") && !log.contains('\x1b'), "{log}");
    }
}

#[tokio::test]
async fn a_second_signal_exits_at_once() {
    let mut terminal = Terminal::new();
    terminal.export("DATABASE_URL", dead_url("postgres")).export("REDIS_URL", dead_url("redis"));
    let mut relay = Process::spawn(terminal.command(&["relay"])).unwrap();
    relay.wait_for_stderr("cannot connect to PostgreSQL").await.unwrap();
    // Frozen, it cannot finish stopping before the second one arrives.
    relay.freeze().unwrap();
    let first = Command::new("sh").args(["-c", &format!("kill -INT {}", relay.pid())]).status();
    assert!(first.unwrap().success());
    assert_eq!(relay.terminate().await.unwrap().code(), Some(1));
    assert!(relay.stderr().contains("exiting at once"));
}

#[tokio::test]
async fn an_interrupted_migration_leaves_nothing_behind() {
    let postgres = Postgres::start().await.unwrap();
    let (blocker, observer) = (postgres.client().await.unwrap(), postgres.client().await.unwrap());
    blocker.batch_execute("begin; create schema sendoff").await.unwrap();
    let mut terminal = Terminal::new();
    terminal.export("DATABASE_URL", postgres.url());
    let mut migration = Process::spawn(terminal.command(&["migrate"])).unwrap();
    let waiting = "select from pg_locks where not granted";
    eventually("a blocked migration", async || {
        !observer.query(waiting, &[]).await.unwrap().is_empty()
    })
    .await;

    assert_eq!(migration.interrupt().await.unwrap().code(), Some(1));
    assert!(migration.stderr().contains("help: run it again"));
    blocker.batch_execute("rollback").await.unwrap();
    assert!(terminal.sendoff(&["migrate"]).await.stdout.starts_with("created"));
}
