//! Looks for work that nobody rang for, with one query for any number of queues. Polling alone is correct.

use std::collections::HashSet;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use super::board::Board;
use crate::delivery::{Activity, Backoff, full_scan_gap};
use crate::message::{QueueName, RowId};
use crate::outbox::{BellSet, DatabaseError, Source};

/// Each round of read, send and mark has a fixed cost, which busy writers on the same server pay for.
const FASTEST: Duration = Duration::from_millis(3);
/// While a writer's transaction keeps a bell silent.
const SLOWEST_AWAKE: Duration = Duration::from_millis(16);
/// With no doorbell, as behind a pooler.
const SLOWEST_DEAF: Duration = Duration::from_millis(50);
/// For this long after a probe found work in a queue, its owner is rung without one while it is busy.
/// Not for ever: an empty read is also busy, so each ring would bring on the next.
const BENEFIT_OF_DOUBT: Duration = Duration::from_millis(100);

pub(super) async fn poll(source: &Source, board: &Board, safety_interval: Duration) {
    let mut pace = Backoff::new(FASTEST, SLOWEST_DEAF);
    let mut next_safety = Instant::now();
    let (mut had_work, mut next_doubt) = (HashSet::new(), Instant::now());
    loop {
        let started = Instant::now();
        if started >= next_doubt {
            had_work.clear();
            next_doubt = started + BENEFIT_OF_DOUBT;
        }
        let mut bells = board.take_owed();
        let safety = started >= next_safety;
        if safety {
            (bells, next_safety) = (BellSet::ALL, started + safety_interval);
        }
        match look(source, board, bells, false, &mut had_work).await {
            Ok(true) => pace.reset(),
            Ok(false) => {}
            Err(error) => {
                source.fault(&error);
                sleep(Duration::from_millis(250)).await;
                next_safety = started;
                continue;
            }
        }

        let wait = match board.silent() {
            Some(silent) if silent.is_empty() => safety_interval,
            Some(_) => pace.step().min(SLOWEST_AWAKE),
            None => pace.step(),
        };
        // However many queues there are, polling takes a small part of the time.
        let wait = if safety { wait } else { wait.max((started.elapsed() * 4).min(SLOWEST_DEAF)) };
        tokio::select! {
            () = sleep_until(next_safety.min(Instant::now() + wait)) => {}
            () = board.bells_changed.notified() => pace.reset(),
        }
    }
}

/// Apart from `poll`, so that new messages do not wait for it.
pub(super) async fn scan_in_full(source: &Source, board: &Board, safety_interval: Duration) {
    let mut took = Duration::ZERO;
    loop {
        sleep(full_scan_gap(took).max(safety_interval)).await;
        let started = Instant::now();
        if let Err(error) = look(source, board, BellSet::ALL, true, &mut HashSet::new()).await {
            source.fault(&error);
        }
        took = started.elapsed();
    }
}

/// Rings each of these bells' queues that may have work. Returns whether any had.
async fn look(
    source: &Source,
    board: &Board,
    bells: BellSet,
    full: bool,
    had_work: &mut HashSet<QueueName>,
) -> Result<bool, DatabaseError> {
    let mut queues = board.owned(bells);
    let mut found = false;
    queues.retain(|(queue, bell)| match bell.activity() {
        Activity::Stalled => false,
        Activity::Busy if had_work.contains(queue) => {
            bell.ring();
            found = true;
            false
        }
        Activity::Busy | Activity::Idle => true,
    });
    if queues.is_empty() {
        return Ok(found);
    }

    let sight = source.sight();
    let scans: Vec<_> = queues.iter().map(|(_, bell)| bell.start_scan(sight)).collect();
    let starts = scans.iter().map(|scan| if full { RowId::default() } else { scan.from });
    let asked: Vec<_> = queues.iter().map(|(queue, _)| queue.as_str()).zip(starts).collect();
    for ((first, scan), (queue, bell)) in
        source.probe(&asked).await?.into_iter().zip(scans).zip(&queues)
    {
        match first {
            None => bell.end_scan(scan, None),
            Some(first) => {
                if first < scan.from {
                    bell.reset_floor();
                }
                bell.ring();
                had_work.insert(queue.clone());
                found = true;
            }
        }
    }
    Ok(found)
}

/// Keeps the horizon close behind the writers, and rests when there are none.
pub(super) async fn follow_horizon(source: &Source) {
    let mut pace = Backoff::new(Duration::from_millis(50), Duration::from_secs(1));
    let mut before = None;
    loop {
        let now = source.watch_horizon().await.map_err(|error| source.fault(&error)).ok();
        if std::mem::replace(&mut before, now) != now {
            pace.reset();
        }
        sleep(pace.step()).await;
    }
}
