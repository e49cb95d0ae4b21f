//! Read, send, mark. While batches are at the destination, the next is read and the last are marked.

use std::pin::pin;

use futures_util::future::{Fuse, FusedFuture};
use futures_util::stream::FuturesOrdered;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::{SemaphorePermit, watch};
use tokio_util::sync::CancellationToken;
use tracing::warn;

use super::bell::Activity;
use super::owner::{Owner, Progress};
use super::ports::{Batch, Destination, Fault, Ledger, Page, Reply};
use super::receipt::{Position, Term};
use crate::message::{Answered, Outcome, RowId};
use crate::spans::Spans;

/// With a second batch on its way, the destination does not idle for a round trip. It takes them in order or not at all.
const BATCHES_AT_ONCE: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Halt {
    Stopped,
    Paused,
}

/// A page, and its share of the relay's memory.
struct Loaded<'a> {
    page: Page,
    _memory: Option<SemaphorePermit<'a>>,
}

impl<L: Ledger, D: Destination> Owner<L, D> {
    /// Runs until stopped, paused or faulted. Unless marking itself fails, it first marks all that was answered.
    pub(super) async fn pump(
        &self,
        term: Term,
        progress: &watch::Sender<Progress>,
        stop: &CancellationToken,
    ) -> Result<Halt, Fault> {
        let mut reading = pin!(Fuse::terminated());
        let mut sending = FuturesOrdered::new();
        let mut marking = pin!(Fuse::terminated());
        let mut stopped = pin!(stop.cancelled());

        // Rows that were read and are not marked yet, oldest first, and the answers that wait for the next mark.
        let mut in_flight: Vec<RowId> = Vec::new();
        let mut unmarked: Vec<Answered> = Vec::new();
        let mut ready: Option<Loaded> = None;
        // The last batch sent, and how many of the rows in flight have been sent.
        let (mut last_sent, mut rows_sent) = (progress.borrow().acknowledged, 0);
        // After a batch without an answer, a later one's cannot be marked: marks cover all batches up to a position.
        let mut unbroken = true;
        let mut work_may_wait = true;
        let mut end: Option<Result<Halt, Fault>> = None;
        self.bell.reset_floor();

        loop {
            if end.is_none() {
                while sending.len() < BATCHES_AT_ONCE
                    && rows_sent <= self.window
                    && let Some(loaded) = self.next_batch(&mut ready)
                {
                    progress.send_modify(|progress| progress.used = progress.used.next());
                    let Progress { used, marked, .. } = *progress.borrow();
                    rows_sent += loaded.page.messages.len();
                    sending.push_back(self.send(term, [last_sent, used, marked], loaded));
                    last_sent = used;
                }
                if work_may_wait && reading.is_terminated() && ready.is_none() {
                    work_may_wait = false;
                    reading.set(self.read(in_flight.clone()).fuse());
                }
            }
            if marking.is_terminated() && !unmarked.is_empty() {
                // Batches that waited are marked as one, at the last one's position. The receipts in between list them.
                let position = progress.borrow().acknowledged;
                marking.set(self.mark(term, position, std::mem::take(&mut unmarked)).fuse());
            }
            let quiet = reading.is_terminated() && sending.is_empty() && marking.is_terminated();
            if let Some(end) = end.take_if(|_| quiet) {
                return end;
            }
            self.bell.set_activity(if quiet { Activity::Idle } else { Activity::Busy });

            tokio::select! {
                biased;
                Some(sent) = sending.next() => match sent {
                    _ if !unbroken => {}
                    Ok(Some((position, answers))) => {
                        progress.send_modify(|now| (now.acknowledged, now.flowing) = (position, true));
                        unmarked.extend(answers);
                    }
                    Ok(None) => (unbroken, end) = (false, end.or(Some(Ok(Halt::Paused)))),
                    Err(fault) => (unbroken, end) = (false, end.or(Some(Err(fault)))),
                },
                marked = &mut marking, if !marking.is_terminated() => {
                    let (position, count, as_expected): (Position, usize, bool) = marked?;
                    progress.send_modify(|progress| progress.marked = position);
                    in_flight.drain(..count);
                    rows_sent -= count;
                    if !as_expected {
                        // Rows changed under us. After a restore, their ids may now belong to other messages.
                        self.bell.reset_floor();
                        work_may_wait = true;
                    }
                }
                read = &mut reading, if !reading.is_terminated() => match read {
                    Ok(loaded) => {
                        let Loaded { page, .. } = &loaded;
                        work_may_wait |= page.full;
                        in_flight.extend(page.messages.iter().map(|message| message.id.row));
                        progress.send_modify(|progress| {
                            progress.backlog = page.full;
                            progress.flowing |= in_flight.is_empty();
                        });
                        ready = (!page.messages.is_empty()).then_some(loaded);
                    }
                    Err(fault) => end = end.or(Some(Err(fault))),
                },
                () = &mut stopped, if end.is_none() => end = Some(Ok(Halt::Stopped)),
                () = self.bell.rung(), if !work_may_wait => work_may_wait = true,
            }
        }
    }

    /// Reads from the floor rather than from the last batch, which would let a later message pass a late commit.
    async fn read(&self, mut in_flight: Vec<RowId>) -> Result<Loaded<'_>, Fault> {
        let _memory = self.memory.acquire().await.ok();
        let scan = self.bell.start_scan(self.ledger.sight());
        in_flight.retain(|row| *row >= scan.from);
        let page = self.ledger.read(scan.from, &in_flight).await?;
        self.bell
            .end_scan(scan, page.messages.last().filter(|_| page.full).map(|last| last.id.row));
        Ok(Loaded { page, _memory })
    }

    /// As much of what was read as the destination wants at once.
    fn next_batch<'a>(&self, ready: &mut Option<Loaded<'a>>) -> Option<Loaded<'a>> {
        let messages = &mut ready.as_mut()?.page.messages;
        let capacity = self.destination.capacity(messages);
        if capacity >= messages.len() {
            return ready.take();
        }
        Some(Loaded {
            page: Page { messages: messages.drain(..capacity).collect(), full: true },
            _memory: None,
        })
    }

    /// `None` means that the queue is paused.
    async fn send(
        &self,
        term: Term,
        [predecessor, position, marked]: [Position; 3],
        loaded: Loaded<'_>,
    ) -> Result<Option<(Position, Vec<Answered>)>, Fault> {
        let messages = loaded.page.messages;
        let batch = Batch { predecessor, position, marked, messages: &messages };
        let spans = Spans::start(&self.queue, &messages);
        let Reply::Outcomes(outcomes) = self.destination.deliver(term, batch).await? else {
            spans.paused();
            return Ok(None);
        };
        spans.answered(&outcomes);
        let jobs = || messages.iter().zip(&outcomes).filter(|(_, outcome)| outcome.became_a_job());
        self.meter.delivered.inc_by(jobs().count() as u64);
        self.meter.time(
            jobs().filter(|(message, _)| !message.recovered).map(|(message, _)| message.sent_at),
        );
        let answers = messages
            .into_iter()
            .zip(outcomes)
            .map(|(message, outcome)| Answered { id: message.id, outcome });
        Ok(Some((position, answers.collect())))
    }

    async fn mark(
        &self,
        term: Term,
        position: Position,
        answers: Vec<Answered>,
    ) -> Result<(Position, usize, bool), Fault> {
        let marked = self.ledger.mark(term, position, &answers).await?;
        let mut refusals = answers.iter().filter_map(|answer| match &answer.outcome {
            Outcome::Refused(reason) => Some((&answer.id, reason)),
            _ => None,
        });
        if let Some((id, reason)) = refusals.next() {
            let others = refusals.count();
            self.meter.dead.inc_by(1 + others as u64);
            warn!(queue = self.queue.as_str(), others, "message {id} is dead: {reason}");
        }
        Ok((position, answers.len(), marked == answers.len()))
    }
}
