//! What the wake-up costs an application's transactions when a commit takes a millisecond.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use sendoff_testbed::Process;

use crate::report::{at_least, figure, heading, medians};
use crate::rig::{Contender, Rig, payload};

pub async fn commits(rig: &Rig) -> Result<()> {
    heading("32 writers, commit_delay=1000, commit_siblings=0");
    rig.client.batch_execute("alter role postgres set commit_delay = 1000; alter role postgres set commit_siblings = 0").await?;
    let bare_insert =
        format!("insert into outbox (topic, payload) values ('order.created', '{}')", payload());
    let [bare, notify, sendoff] = medians(rig.rounds, async || {
        rig.reset().await?;
        let bare = pgbench(rig, &bare_insert).await?;
        Ok([
            bare,
            with_relay(rig, Contender::Textbook).await?,
            with_relay(rig, Contender::Sendoff).await?,
        ])
    })
    .await?;
    rig.client.batch_execute("alter role postgres reset all").await?;
    figure("insert alone, no relay", bare, "commits/s");
    figure("insert + NOTIFY, textbook relay running", notify, "commits/s");
    figure("sendoff.send, relay running", sendoff, "commits/s");
    at_least("sendoff.send / insert + NOTIFY", sendoff / notify, "x", 5.0);
    Ok(())
}

async fn with_relay(rig: &Rig, contender: Contender) -> Result<f64> {
    rig.reset().await?;
    let _relay = rig.relay(contender).await?;
    let rate = pgbench(rig, &contender.send()).await?;
    rig.drained(contender).await?;
    Ok(rate)
}

async fn pgbench(rig: &Rig, statement: &str) -> Result<f64> {
    // pgbench would take a colon in the payload for the start of a variable, were it not followed by a space.
    let script = rig.folder.path().join("writer.sql");
    std::fs::write(&script, statement)?;
    let mut command = Command::new(rig.postgres.bin_dir().join("pgbench"));
    command.args(["--no-vacuum", "--protocol=prepared", "--client=32", "--time=5", "--file"]);
    let mut pgbench = Process::spawn(command.arg(script).arg(rig.postgres.url()))?;
    ensure!(pgbench.wait().await?.success(), "pgbench failed:\n{}", pgbench.stderr());
    let rate = pgbench
        .stdout()
        .lines()
        .find_map(|line| line.strip_prefix("tps = ")?.split(' ').next()?.parse().ok());
    rate.context("pgbench printed no rate")
}
