//! A queue's owner: it keeps calls at the destination and one exchange with the outbox going, side by side.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{Fuse, FusedFuture, OptionFuture};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use tracing::warn;

use super::agenda::Agenda;
use super::breaker::Breaker;
use super::destination::{KeyedDestination, Queue, Verdict};
use super::exchange::{Fate, Item, Request, Response};
use super::hand::Hand;
use super::schedule::Schedule;
use crate::delivery::{Activity, Backoff, Bell, Fault, Scan, Term, full_scan_gap};
use crate::message::RowId;
use crate::monitor::Meter;
use crate::outage::OutageLog;
use crate::outbox::KeyedLedger;
use crate::spans::Spans;

/// How long a hand may be full of messages that wait behind slow ones, before they make way.
const CROWDED_FOR: Duration = Duration::from_millis(250);
/// Each failure is on its row. The log tells of one now and then.
const COMPLAINT_GAP: Duration = Duration::from_secs(30);

pub struct KeyedOwner {
    pub queue: Queue,
    pub ledger: KeyedLedger,
    pub destination: Arc<dyn KeyedDestination>,
    pub outage: Arc<OutageLog>,
    pub schedule: Schedule,
    pub bell: Arc<Bell>,
    pub meter: Meter,
}

/// What a term keeps in memory.
struct State {
    hand: Hand,
    breaker: Breaker,
    agenda: Agenda,
    /// The stall that the outbox shows.
    stall: Option<String>,
    crowded_since: Option<Instant>,
    /// The relay's own full scan passes over a queue that has rows in hand.
    full_scan_at: Instant,
    asked_at: Instant,
    /// When a retry, and when a dead letter, may next be logged.
    complain_at: [Instant; 2],
}

impl KeyedOwner {
    /// Returns when told to stop, with every answer settled, or when the lease is another relay's.
    pub async fn run(&self, stop: &CancellationToken) {
        let mut backoff = Backoff::reconnect();
        let term = async {
            loop {
                match self.ledger.take_fence().await {
                    Ok(term) => return Some(term),
                    Err(Fault::Fenced) => return None,
                    Err(_) => sleep(backoff.step()).await,
                }
            }
        };
        if let Some(Some(term)) = stop.run_until_cancelled(Box::pin(term)).await {
            self.serve(term, stop).await;
        }
    }

    async fn serve(&self, term: Term, stop: &CancellationToken) {
        let (capacity, now) = (self.destination.capacity(), Instant::now());
        let mut state = State {
            hand: Hand::new(capacity.order, self.ledger.strict_order),
            breaker: Breaker::default(),
            agenda: Agenda::new(self.ledger.rows.batch_size, now),
            stall: None,
            crowded_since: None,
            full_scan_at: now,
            asked_at: now,
            complain_at: [now; 2],
        };
        let mut calls = FuturesUnordered::new();
        let mut exchange = pin!(Fuse::terminated());
        let mut stopped = pin!(stop.cancelled());
        let mut stopping = false;
        // While the outbox is away nothing is sent, as another relay may have taken the queue.
        let (mut outbox_back_at, mut backoff) = (None, Backoff::reconnect());

        loop {
            let now = Instant::now();
            let mut send_at = None;
            while !stopping && outbox_back_at.is_none() && state.hand.has_turns() {
                let (open, in_doubt) = (state.breaker.is_open(), state.breaker.is_in_doubt());
                let untried = open && state.hand.prefer_untried();
                if calls.len() >= if open && !(in_doubt && untried) { 1 } else { capacity.calls } {
                    break;
                }
                send_at = state.breaker.next_send(untried).filter(|at| *at > now);
                if send_at.is_some() {
                    break;
                }
                state.breaker.sending(now);
                calls.push(self.call(state.hand.next_batch(if open && !in_doubt {
                    1
                } else {
                    capacity.batch
                })));
            }
            let spill_at = self.make_way(&mut state, calls.len() < capacity.calls, now);

            let mut exchange_at = None;
            if exchange.is_terminated() {
                exchange_at = match stopping {
                    true if state.hand.unsettled() > 0 => Some(now),
                    true if calls.is_empty() => return,
                    true => None,
                    false => outbox_back_at.or_else(|| self.next_exchange(&mut state, now)),
                };
                if exchange_at.take_if(|at| *at <= now).is_some() {
                    let (request, scan) = self.request(&mut state, now);
                    exchange.set(self.exchange(term, request, scan).fuse());
                }
            }
            self.bell.set_activity(if state.hand.is_empty() {
                Activity::Idle
            } else {
                Activity::Stalled
            });

            let wake_at = [send_at, spill_at, exchange_at].into_iter().flatten().min();
            tokio::select! {
                biased;
                (request, scan, result) = &mut exchange, if !exchange.is_terminated() => match result {
                    Ok(response) => {
                        outbox_back_at = None;
                        backoff.reset();
                        self.take_in(&mut state, request, scan, response);
                    }
                    Err(Fault::Fenced) => return,
                    Err(_) if stopping => return,
                    Err(_) => {
                        outbox_back_at = Some(Instant::now() + backoff.step());
                        state.agenda.rung(now);
                        request.settlements.into_iter().for_each(|settlement| state.hand.settle(settlement));
                    }
                },
                () = &mut stopped, if !stopping => stopping = true,
                Some((batch, verdicts, started)) = calls.next() => self.judge(&mut state, batch, verdicts, started),
                () = self.bell.rung() => state.agenda.rung(now),
                Some(()) = OptionFuture::from(wake_at.map(sleep_until)) => {}
            }
        }
    }

    async fn call(&self, batch: Vec<Item>) -> (Vec<Item>, Vec<Verdict>, Instant) {
        let started = Instant::now();
        let messages: Vec<_> = batch.iter().map(|item| &item.message).collect();
        let spans = Spans::start(&self.queue.name, messages.iter().copied());
        let mut verdicts = self.destination.send(&self.queue, &messages).await;
        verdicts.resize(batch.len(), Verdict::unavailable("it gave no answer"));
        spans.answered(&verdicts);
        (batch, verdicts, started)
    }

    fn judge(&self, state: &mut State, batch: Vec<Item>, verdicts: Vec<Verdict>, started: Instant) {
        let now = Instant::now();
        let fates = state.breaker.judge(&self.schedule, &batch, verdicts, [started, now]);
        for (Item { message, .. }, fate) in batch.iter().zip(&fates) {
            let (kind, what, reason) = match fate {
                Fate::Retry { reason, .. } if !state.breaker.is_open() => {
                    (0, "will be tried again", reason)
                }
                Fate::Dead { reason, .. } => {
                    self.meter.dead.inc();
                    (1, "is dead", reason)
                }
                Fate::Delivered => {
                    self.meter.delivered.inc();
                    let delay = if self.ledger.keeps_delays { message.delay() } else { 0 };
                    self.meter.time(std::iter::once(message.sent_at.saturating_add(delay)));
                    continue;
                }
                _ => continue,
            };
            if state.complain_at[kind] <= now {
                state.complain_at[kind] = now + COMPLAINT_GAP;
                warn!(queue = self.queue.name.as_str(), "message {} {what}: {reason}", message.id);
            }
        }
        state.hand.answered(batch, fates);
    }

    /// Keeps a slow key's backlog from filling the hand. Returns when to look again.
    fn make_way(&self, state: &mut State, calls_to_spare: bool, now: Instant) -> Option<Instant> {
        let page = self.ledger.rows.batch_size;
        if state.hand.has_room(page) && state.hand.has_room_for_due(page / 2) {
            state.crowded_since = None;
            return None;
        }
        let spill_at = *state.crowded_since.get_or_insert(now) + CROWDED_FOR;
        if spill_at <= now && calls_to_spare {
            state.hand.spill();
        }
        (spill_at > now).then_some(spill_at)
    }

    fn next_exchange(&self, state: &mut State, now: Instant) -> Option<Instant> {
        if state.hand.is_empty() && state.hand.unsettled() == 0 && state.agenda.nothing_waits() {
            state.breaker.close();
        }
        if self.stall(state, now) != state.stall {
            return Some(now);
        }
        state.agenda.next_exchange(&state.hand, state.breaker.is_open(), now)
    }

    fn stall(&self, state: &State, now: Instant) -> Option<String> {
        state
            .breaker
            .stall(now)
            .map(|reason| format!("{} is unavailable: {reason}", self.destination))
    }

    fn request(&self, state: &mut State, now: Instant) -> (Request, Option<Scan>) {
        state.asked_at = now;
        if state.full_scan_at <= now {
            self.bell.reset_floor();
        }
        let stall = Some(self.stall(state, now)).filter(|stall| *stall != state.stall);
        match state.breaker.stall(now) {
            _ if stall.is_none() => {}
            Some(reason) => self.outage.failed(reason),
            None => self.outage.worked(),
        }
        let settlements = state.hand.take_unsettled();
        let (fresh, due) =
            state.agenda.start(&state.hand, &settlements, state.breaker.is_open(), now);
        let scan = fresh.then(|| self.bell.start_scan(self.ledger.rows.source.sight()));
        let fresh = scan.map(|scan| scan.from);
        (Request { settlements, in_hand: state.hand.rows(), due, fresh, stall }, scan)
    }

    async fn exchange(
        &self,
        term: Term,
        request: Request,
        scan: Option<Scan>,
    ) -> (Request, Option<Scan>, Result<Response, Fault>) {
        let result = Box::pin(self.ledger.exchange(term, &request)).await;
        (request, scan, result)
    }

    fn take_in(&self, state: &mut State, request: Request, scan: Option<Scan>, response: Response) {
        let now = Instant::now();
        state.agenda.finished(scan.is_some(), !request.in_hand.is_empty(), &response, now);
        if let Some(scan) = scan {
            self.bell.end_scan(scan, response.cut_after);
            if scan.from == RowId::default() {
                state.full_scan_at = now + full_scan_gap(now - state.asked_at);
            }
        }
        if !response.as_expected {
            // Rows changed under us. After a restore, their ids may now belong to other messages.
            self.bell.reset_floor();
            state.agenda.rung(now);
        }
        if let Some(stall) = request.stall {
            state.stall = stall;
        }
        response
            .due
            .into_iter()
            .chain(response.fresh)
            .for_each(|arrival| state.hand.receive(arrival));
    }
}
