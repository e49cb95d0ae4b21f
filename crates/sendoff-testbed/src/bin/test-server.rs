//! The testbed's servers, for tests in other languages: `test-server postgres|redis|mongodb|dynamodb`.
//!
//! It prints the server's URL, then answers each order on stdin with a line. The server ends when stdin does.

use anyhow::{Result, bail};
use sendoff_testbed::{DynamoDb, MongoDb, Postgres, Redis};

#[tokio::main]
async fn main() -> Result<()> {
    match std::env::args().nth(1).as_deref() {
        Some("postgres") => {
            let mut postgres = Postgres::start().await?;
            serve(postgres.url(), async |order| match order {
                "kill" => postgres.crash().await,
                "restart" => postgres.restart().await,
                _ => bail!("PostgreSQL takes kill or restart"),
            })
            .await
        }
        Some("redis") => {
            let mut redis = Redis::start().await?;
            serve(redis.url(), async |order| match order {
                "kill" => redis.kill().await,
                "restart" => redis.restart().await,
                "freeze" => redis.freeze(),
                "thaw" => redis.thaw(),
                _ => bail!("Redis takes kill, restart, freeze or thaw"),
            })
            .await
        }
        Some("mongodb") => {
            let mongodb = MongoDb::start().await?;
            serve(mongodb.url(), async |_| bail!("MongoDB takes no orders")).await
        }
        Some("dynamodb") => {
            let dynamodb = DynamoDb::start().await?;
            serve(dynamodb.url(), async |_| bail!("DynamoDB takes no orders")).await
        }
        _ => bail!("usage: test-server postgres|redis|mongodb|dynamodb"),
    }
}

async fn serve(url: String, mut obey: impl AsyncFnMut(&str) -> Result<()>) -> Result<()> {
    println!("{url}");
    for order in std::io::stdin().lines() {
        obey(order?.trim()).await?;
        println!("done");
    }
    Ok(())
}
