//! One relay with several databases.

mod commands;
mod delivery;

use sendoff_testbed::Process;
use tokio_postgres::{Client, NoTls};

use crate::stack::Stack;

/// Lists the database `name`, as it is reached on `port`, as a source of that name.
fn list(stack: &mut Stack, name: &str, port: u16) {
    stack.config += &format!("[sources.{name}]\ndatabase_url = '{}'\n", url(name, port));
}

fn url(database: &str, port: u16) -> String {
    format!("postgres://postgres@127.0.0.1:{port}/{database}")
}

async fn connect(stack: &Stack, database: &str) -> Client {
    let url = url(database, stack.postgres.port());
    let (client, connection) = tokio_postgres::connect(&url, NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}

/// Another migrated database on the stack's server.
async fn shard(stack: &Stack, name: &str) -> Client {
    stack.sql(&format!("create database {name}")).await;
    let client = connect(stack, name).await;
    sendoff::schema::migrate(&client).await.unwrap();
    client
}

/// The exit code, stdout and stderr of a command.
async fn sendoff(stack: &Stack, arguments: &[&str]) -> (i32, String, String) {
    let mut process = Process::spawn(stack.command(arguments)).unwrap();
    let code = process.wait().await.unwrap().code().unwrap();
    (code, process.stdout(), process.stderr())
}
