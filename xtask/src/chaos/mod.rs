//! `cargo xtask chaos`: writers, three relays and real workers under random faults, then an audit.

mod audit;
mod events;
mod faults;
mod history;
mod lossy;
mod relays;
mod report;
mod rig;
mod schedule;
mod workers;
mod writers;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::sync::watch;

use self::faults::{Database, Link};
use self::history::History;
use self::rig::Rig;
use self::schedule::Schedule;
use self::writers::Writer;
use crate::cargo;

const WRITERS: u8 = 8;

#[derive(clap::Args)]
pub struct Options {
    /// Decides the faults and the transactions [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How long to write and to inject faults; may be a fraction
    #[arg(long, value_name = "M", default_value = "0.5", value_parser = minutes)]
    minutes: Duration,
    /// Messages committed a second
    #[arg(long, default_value_t = 500, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    rate: u32,
    /// Fail if the queues are not empty this many seconds after the last fault
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    drain: u32,
    /// Run this sendoff binary instead of building one
    #[arg(long, value_name = "PATH")]
    binary: Option<PathBuf>,
    /// Build sendoff optimised
    #[arg(long, conflicts_with = "binary")]
    release: bool,
}

fn minutes(text: &str) -> Result<Duration, &'static str> {
    let minutes = text.parse().ok().filter(|minutes| (0.01..=1440.0).contains(minutes));
    let minutes: f64 = minutes.ok_or("give a number from 0.01 to 1440")?;
    Ok(Duration::from_secs_f64(minutes * 60.0))
}

pub async fn run(options: Options) -> Result<()> {
    let profile = if options.release { "release" } else { "dev" };
    let binary = match &options.binary {
        Some(path) => path.canonicalize().with_context(|| format!("--binary {path:?}"))?,
        None => tokio::task::spawn_blocking(|| cargo::build_sendoff(profile)).await??,
    };
    let seed = options.seed.unwrap_or_else(|| rand::random::<u32>().into());
    let logs = tempfile::Builder::new().prefix("sendoff-chaos-").tempdir()?;
    let outcome = run_and_audit(&options, seed, binary, logs.path()).await;
    outcome
        .with_context(|| format!("seed {seed} failed; its logs are in {}", logs.keep().display()))
}

async fn run_and_audit(options: &Options, seed: u64, binary: PathBuf, logs: &Path) -> Result<()> {
    let mut seeds = StdRng::seed_from_u64(seed);
    let mut rig = Rig::start(binary, logs).await?;
    println!("Seed {seed}: {} messages a second for {:?}.", options.rate, options.minutes);

    let (stop_reading, reading) = watch::channel(false);
    let readers: Vec<_> = (rig.redis_servers().into_iter())
        .map(|(port, of)| tokio::spawn(events::follow(port, of, reading.clone())))
        .collect();
    let (stop_writing, writing) = watch::channel(false);
    let writers: Vec<_> = (0..WRITERS)
        .map(|number| {
            // Those behind the proxy also lose the replies to their commits.
            let url = if number % 2 == 0 { rig.postgres.url() } else { rig.database_url.clone() };
            let rate = f64::from(options.rate) / f64::from(WRITERS);
            let random = StdRng::seed_from_u64(seeds.random());
            tokio::spawn(Writer { number, url, rate, random }.write_until(writing.clone()))
        })
        .collect();

    let schedule = Schedule::starting_now(options.minutes);
    let mut database = Database(&mut rig.postgres, &rig.postgres_proxy);
    let mut link = Link(&rig.steady_proxy);
    tokio::try_join!(
        schedule.run(&mut rig.relays, seeds.random()),
        schedule.run(&mut database, seeds.random()),
        schedule.run(&mut rig.steady, seeds.random()),
        schedule.run(&mut link, seeds.random()),
        schedule.run(&mut rig.lossy, seeds.random()),
    )?;
    let strikes = schedule.strikes.into_inner();

    stop_writing.send_replace(true);
    let diaries = futures_util::future::try_join_all(writers).await?;
    let draining = Instant::now();
    // A failed drain is audited too: the report says what it left behind.
    let drained = rig.drain(Duration::from_secs(options.drain.into())).await;
    println!("The drain took {:.1?}.", draining.elapsed());

    let mut history = History { losses: rig.lossy.losses.clone(), ..History::default() };
    let in_doubt = diaries.iter().map(|diary| diary.in_doubt).sum();
    let database = rig.postgres.client().await?;
    for (number, diary) in (0..).zip(diaries) {
        history.sent.push(diary.settle(number, &database).await?);
    }
    stop_reading.send_replace(true);
    let mut stalls = Vec::new();
    for reader in readers {
        let mut seen = reader.await??;
        history.enqueues.append(&mut seen.enqueues);
        stalls.append(&mut seen.stalls);
    }
    rig.workers.stop(&stalls, &mut history).await?;
    drop(rig);

    let verdict = audit::audit(&mut history);
    report::print(&strikes, in_doubt, &verdict);
    std::fs::write(logs.join("evidence.txt"), report::evidence(&strikes, &history, &verdict))?;
    drained?;
    let violations = verdict.violations().count();
    ensure!(violations == 0, "{violations} violations, which evidence.txt describes");
    ensure!(verdict.steady.committed + verdict.lossy.committed > 0, "nothing was committed");
    println!("\nEvery promise held.");
    Ok(())
}
