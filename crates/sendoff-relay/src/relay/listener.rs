//! Keeps the doorbell connected, and passes on what it hears. The order is listen, lock, poll again, sleep.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};
use tracing::{debug, info};

use super::board::Board;
use super::sleep::Sleep;
use crate::delivery::Backoff;
use crate::outbox::{BellSet, DatabaseError, Deafness, Doorbell, Signal};
use crate::postgres::Endpoint;

const HEARTBEAT: Duration = Duration::from_secs(1);
/// After a ring, the read goes first. Only then do we ask whether writers are crowding.
const CROWD_CHECK: Duration = Duration::from_millis(2);
/// How soon to see whether the pooler is still there.
const POOLER_CHECK: Duration = Duration::from_secs(300);

pub(super) async fn listen(database: &Endpoint, timeout: Duration, board: &Board) {
    let channels: Vec<&str> = board.channels.keys().map(String::as_str).collect();
    let mut backoff = Backoff::reconnect();
    let mut trials = Backoff::new(Duration::from_secs(1), POOLER_CHECK);
    let mut told = None;
    loop {
        let result = match Doorbell::open(database, &channels, timeout).await {
            Ok(Ok(doorbell)) => {
                backoff.reset();
                trials.reset();
                if told.take().is_some() {
                    info!("LISTEN works now, so writers wake the relay");
                }
                attend(doorbell, board).await
            }
            Ok(Err(deafness)) => {
                let (cause, wait) = match deafness {
                    Deafness::Pooler => {
                        ("a transaction pooler is in the way of LISTEN", POOLER_CHECK)
                    }
                    Deafness::TrialUnheard => {
                        ("a trial notification did not arrive", trials.step())
                    }
                };
                if told.replace(deafness) != Some(deafness) {
                    info!("{cause}, so the relay polls for messages");
                }
                sleep(wait).await;
                Ok(())
            }
            Err(error) => Err(error),
        };
        board.set_silent(None);
        if let Err(error) = result {
            debug!("polling until the listening connection is back: {error}");
        }
        sleep(backoff.step()).await;
    }
}

/// Returns when the connection ends.
async fn attend(mut doorbell: Doorbell, board: &Board) -> Result<(), DatabaseError> {
    let mut bells = Sleep::new(Instant::now());
    let mut heartbeat = Instant::now();
    let mut rang = BTreeSet::new();
    let mut crowd_check = None;
    loop {
        board.set_silent(Some(bells.awake()));
        let next_lock = bells.next_try().map_or(heartbeat, |next| next.min(heartbeat));
        tokio::select! {
            biased;
            () = sleep_until(crowd_check.unwrap_or(next_lock)), if crowd_check.is_some() => {
                crowd_check = None;
                let queues: Vec<String> = std::mem::take(&mut rang).into_iter().collect();
                bells.released(doorbell.release_if_busy(&queues, bells.held()).await?, Instant::now());
            }
            () = sleep_until(next_lock) => {
                let due = bells.to_lock(Instant::now());
                for (bell, lock) in doorbell.lock(due).await? {
                    bells.tried(bell, lock, Instant::now());
                }
                heartbeat = Instant::now() + HEARTBEAT;
            }
            signal = doorbell.signal() => match signal {
                None => return Ok(()),
                Some(Signal::Queue(queue)) => {
                    board.ring(&queue);
                    if !bells.held().is_empty() {
                        rang.insert(queue);
                        crowd_check.get_or_insert_with(|| Instant::now() + CROWD_CHECK);
                    }
                }
                // A lock that we hold by now was taken after that release.
                Some(Signal::Released(released)) => bells.released(BellSet(released.0 & !bells.held().0), Instant::now()),
                Some(Signal::Leases) => {
                    board.leases_changed.notify_one();
                    // The relay that left may have held bells for us.
                    bells.released(BellSet(!bells.held().0), Instant::now());
                }
                Some(Signal::Channel(channel)) => {
                    if let Some(table) = board.channels.get(&channel) {
                        table.notify_waiters();
                    }
                }
            },
        }
    }
}
