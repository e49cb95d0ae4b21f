//! Adds a batch's jobs in one transaction, in order, and reads what became of each.

use serde_json::json;
use tokio_postgres::types::{ToSql, Type};

use super::Schema;
use super::job::Job;
use crate::keyed::Verdict;
use crate::outbox::{Database, DatabaseError, Statement};

/// `add_jobs_bulk` makes two temporary tables, which only a longer run repays.
const SHORTEST_BULK: usize = 32;
/// `add_jobs_bulk` raises notices, and does not wake `QueueEvents`.
const PREPARE_BULK: &str =
    "select set_config('client_min_messages', 'warning', true), pg_notify('bullmq_events', $1)";

enum Step<'a> {
    Bulk(&'a [&'a Job<'a>]),
    Single(&'a Job<'a>),
}

/// One verdict for each job that is not refused already.
pub(super) async fn add(
    database: &Database,
    schema: &Schema,
    queue: &str,
    jobs: &[Result<Job<'_>, String>],
) -> Result<Vec<Verdict>, DatabaseError> {
    let jobs: Vec<&Job> = jobs.iter().flatten().collect();
    let steps = steps(&jobs);
    let add_bulk = format!("select count(*) from {schema}.add_jobs_bulk($1, $2::jsonb)");
    let add_job = include_str!("add_job.sql").replace("{schema}", &schema.to_string());
    // `add_job` gives the same answer whether it added the job or found its id taken.
    let is_ours = format!(
        "select from {schema}.job where queue = $1 and id = $2 and opts ->> 'sendoff' = $3"
    );

    let mut calls: Vec<(&str, Vec<String>)> = Vec::new();
    for step in &steps {
        match step {
            Step::Bulk(run) => {
                calls.push((PREPARE_BULK, vec![]));
                calls.push((&add_bulk, vec![json!(run).to_string()]));
            }
            Step::Single(job) => {
                calls.push((&add_job, vec![json!(job).to_string()]));
                if let Some(message) = job.opts["sendoff"].as_str() {
                    calls.push((&is_ours, vec![job.id.clone(), message.to_owned()]));
                }
            }
        }
    }
    let mut parameters = Vec::new();
    for (_, texts) in &calls {
        let mut typed: Vec<(&(dyn ToSql + Sync), Type)> = vec![(&queue, Type::TEXT)];
        for text in texts {
            typed.push((text, Type::TEXT));
        }
        parameters.push(typed);
    }
    let statements: Vec<Statement> =
        calls.iter().zip(&parameters).map(|((sql, _), typed)| (*sql, &typed[..])).collect();
    let mut results = database.transact_all(database.timeout(), &statements).await?.into_iter();

    let mut verdicts = Vec::with_capacity(jobs.len());
    for step in steps {
        match step {
            Step::Bulk(run) => {
                results.nth(1);
                verdicts.extend(run.iter().map(|_| Verdict::Accepted));
            }
            Step::Single(job) => {
                let row = results.next().and_then(|mut rows| rows.pop());
                let holder: Option<String> = row.map(|row| row.try_get(0)).transpose()?;
                let is_taken =
                    job.has_own_id() && results.next().is_some_and(|rows| rows.is_empty());
                let other = holder.filter(|holder| is_taken || *holder != job.id);
                verdicts.push(other.map_or(Verdict::Accepted, Verdict::Deduplicated));
            }
        }
    }
    Ok(verdicts)
}

/// A job that may be a duplicate has a statement of its own, so that it sees the jobs before it.
fn steps<'a>(jobs: &'a [&'a Job<'a>]) -> Vec<Step<'a>> {
    let mut steps = Vec::new();
    for run in jobs.chunk_by(|a, b| a.is_independent() && b.is_independent()) {
        if run.len() >= SHORTEST_BULK {
            steps.push(Step::Bulk(run));
        } else {
            steps.extend(run.iter().map(|job| Step::Single(job)));
        }
    }
    steps
}
