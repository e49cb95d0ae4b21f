use anyhow::Result;
use sendoff_testbed::{BullMq, Redis, Worker, bullmq_eval};
use serde_json::json;

#[tokio::test]
async fn a_worker_of_each_version_reports_the_jobs_that_a_snippet_adds() -> Result<()> {
    for (version, major) in [(BullMq::V5, "bullmq:5."), (BullMq::V6, "bullmq:6.")] {
        let redis = Redis::start().await?;
        let worker = Worker::builder(version, &redis.url(), "q").prefix("app").start().await?;
        let add = "const queue = new bullmq.Queue('q', { connection, prefix: 'app' });
                   await queue.add('greet', { to: 'é' }, { attempts: 3 });
                   return connection.hget('app:q:meta', 'version');";
        let library = bullmq_eval(version, &redis.url(), add).await?;
        assert!(library.as_str().unwrap().starts_with(major), "{library}");

        let job = &worker.wait_for(1).await?[0];
        assert_eq!((job.name.as_str(), &job.data), ("greet", &json!({ "to": "é" })));
        assert_eq!(job.opts["attempts"], 3);
        assert_eq!(worker.stop().await?.len(), 1);
    }
    Ok(())
}

#[tokio::test]
async fn a_snippet_that_throws_is_an_error() -> Result<()> {
    let redis = Redis::start().await?;
    let error = bullmq_eval(BullMq::V6, &redis.url(), "throw new Error('no luck')").await;
    assert!(error.unwrap_err().to_string().contains("no luck"));
    Ok(())
}
