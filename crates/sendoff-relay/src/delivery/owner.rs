//! The life of a queue's owner: reconcile, deliver until something goes wrong, wait, and start over.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Semaphore, watch};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::{debug, info, warn};

use super::backoff::Backoff;
use super::bell::{Activity, Bell};
use super::pipeline::Halt;
use super::ports::{Destination, Fault, Ledger};
use super::receipt::{Position, Receipt, Term};
use crate::message::QueueName;
use crate::monitor::Meter;

const PAUSE_CHECK: Duration = Duration::from_millis(500);

pub struct Owner<L, D> {
    pub queue: QueueName,
    pub ledger: L,
    pub destination: D,
    pub bell: Arc<Bell>,
    /// A permit for each batch of payloads in memory. A destination's queues share them.
    pub memory: Arc<Semaphore>,
    /// How many messages may await their mark when the next batch is sent.
    pub window: usize,
    pub meter: Meter,
}

/// How far a term has got. The pipeline writes it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Progress {
    /// The last position given to a batch, whether or not it arrived.
    pub used: Position,
    /// The position of the destination's receipt.
    pub acknowledged: Position,
    /// No message of this term will be marked at or below this position any more.
    pub marked: Position,
    /// The last read left more behind.
    pub backlog: bool,
    /// A batch went through, or there was none to send.
    pub flowing: bool,
    pub paused: bool,
}

impl<L: Ledger, D: Destination> Owner<L, D> {
    /// Returns when told to stop, with its last batch marked, or when the lease is another relay's.
    pub async fn run(&self, stop: &CancellationToken) {
        let mut backoff = Backoff::reconnect();
        let mut stall = None;
        loop {
            let fault = match stop.run_until_cancelled(Box::pin(self.reconcile())).await {
                None | Some(Err(Fault::Fenced)) => return,
                Some(Err(fault)) => fault,
                Some(Ok((term, receipt))) => {
                    match self.serve(term, &receipt, &mut stall, &mut backoff, stop).await {
                        Ok(()) => return,
                        Err(fault) => fault,
                    }
                }
            };
            debug!(queue = self.queue.as_str(), "starting over: {fault}");
            self.bell.set_activity(Activity::Stalled);
            let wait = async {
                if matches!(fault, Fault::Outage(_) | Fault::Held(_)) {
                    self.show_stall(&mut stall, Some(fault)).await;
                }
                sleep(backoff.step()).await;
            };
            if stop.run_until_cancelled(wait).await.is_none() {
                return;
            }
        }
    }

    async fn serve(
        &self,
        term: Term,
        receipt: &Receipt,
        stall: &mut Option<Fault>,
        backoff: &mut Backoff,
        stop: &CancellationToken,
    ) -> Result<(), Fault> {
        let start = Position::start_of(term.fence);
        let progress = watch::Sender::new(Progress {
            used: start,
            acknowledged: receipt.position,
            marked: start,
            backlog: false,
            flowing: false,
            paused: false,
        });
        tokio::select! {
            biased;
            result = self.deliver(term, &progress, stop) => result,
            fault = self.sweep(term, receipt, &progress) => Err(fault),
            never = self.follow(&progress, stall, backoff) => match never {},
        }
    }

    async fn deliver(
        &self,
        term: Term,
        progress: &watch::Sender<Progress>,
        stop: &CancellationToken,
    ) -> Result<(), Fault> {
        while self.pump(term, progress, stop).await? == Halt::Paused {
            self.bell.set_activity(Activity::Stalled);
            progress.send_modify(|progress| (progress.paused, progress.flowing) = (true, false));
            let acknowledged = progress.borrow().acknowledged;
            loop {
                if stop.run_until_cancelled(sleep(PAUSE_CHECK)).await.is_none() {
                    return Ok(());
                }
                if !self.destination.inspect(term, acknowledged, &[]).await?.paused {
                    break;
                }
            }
            progress.send_modify(|progress| progress.paused = false);
        }
        Ok(())
    }

    /// Keeps the shown stall in step with the pipeline, off the pipeline's path.
    async fn follow(
        &self,
        progress: &watch::Sender<Progress>,
        stall: &mut Option<Fault>,
        backoff: &mut Backoff,
    ) -> Infallible {
        let mut changes = progress.subscribe();
        loop {
            let Progress { flowing, paused, .. } = *changes.borrow_and_update();
            let shown = if paused {
                let reason =
                    "it is paused in BullMQ; its messages wait in the outbox until it is resumed";
                self.show_stall(stall, Some(Fault::Held(reason.into()))).await
            } else if flowing {
                backoff.reset();
                self.show_stall(stall, None).await
            } else {
                true
            };
            if shown {
                let _ =
                    changes.wait_for(|now| (now.flowing, now.paused) != (flowing, paused)).await;
            } else {
                sleep(Duration::from_secs(1)).await;
            }
        }
    }

    /// Logs and stores a stall once, not once for each retry. Returns whether the outbox shows it.
    async fn show_stall(&self, shown: &mut Option<Fault>, stall: Option<Fault>) -> bool {
        if *shown == stall {
            return true;
        }
        if self.ledger.set_stall(stall.as_ref().map(Fault::to_string).as_deref()).await.is_err() {
            return false;
        }
        match (&*shown, &stall) {
            (_, Some(Fault::Held(reason))) => warn!("queue {} is held: {reason}", self.queue),
            (Some(Fault::Held(_)), None) => info!("queue {} is moving again", self.queue),
            _ => {}
        }
        *shown = stall;
        true
    }
}
