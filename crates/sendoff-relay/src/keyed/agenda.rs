//! When the next exchange with the outbox is worth its cost, and what it should read.

use std::time::Duration;

use tokio::time::Instant;

use super::exchange::{DueRead, Fate, Response, Settlement};
use super::hand::Hand;
use crate::delivery::Backoff;
use crate::message::RowId;

/// Answers gather for this long, so that one commit serves many. A crash may send those again.
const LINGER: Duration = Duration::from_millis(20);
/// For what is due but could not be read, and for keys that dead letters hold.
const RECHECK: Duration = Duration::from_secs(1);
/// A probe needs only a few messages.
const DUE_DURING_OUTAGE: usize = 8;

#[derive(Debug)]
pub(super) struct Agenda {
    page: usize,
    /// The last read of new rows left more behind.
    pub backlog: bool,
    read_at: Option<Instant>,
    /// The relay's poller would take the rows in hand for new ones, so a busy owner polls for itself.
    own_poll: Backoff,
    /// Every row up to here has been read in this term. `None` before the first read.
    read_up_to: Option<RowId>,
    due_at: Option<Instant>,
    overdue: bool,
    review_at: Instant,
    settle_at: Option<Instant>,
}

impl Agenda {
    pub fn new(page: usize, now: Instant) -> Self {
        Self {
            page,
            backlog: false,
            read_at: Some(now),
            own_poll: Backoff::new(Duration::from_millis(5), Duration::from_millis(200)),
            read_up_to: None,
            due_at: Some(now),
            overdue: false,
            review_at: now,
            settle_at: None,
        }
    }

    pub fn rung(&mut self, now: Instant) {
        self.read_at = Some(now);
    }

    pub fn nothing_waits(&self) -> bool {
        self.due_at.is_none() && self.read_at.is_none()
    }

    /// `outage` says that the breaker is open.
    pub fn next_exchange(&mut self, hand: &Hand, outage: bool, now: Instant) -> Option<Instant> {
        let settle = match hand.unsettled() {
            0 => None,
            count if count >= self.page || hand.is_empty() => Some(now),
            _ => Some(*self.settle_at.get_or_insert(now + LINGER)),
        };
        let read = self.read_at.filter(|_| hand.has_room(self.page));
        let due = self.due_at.filter(|_| self.may_read_due(hand, outage));
        [settle, read, due].into_iter().flatten().min()
    }

    /// Says whether the exchange that starts now reads new rows, and what it reads of those that waited.
    pub fn start(
        &mut self,
        hand: &Hand,
        settlements: &[Settlement],
        outage: bool,
        now: Instant,
    ) -> (bool, Option<DueRead>) {
        self.settle_at = None;
        if settlements.iter().any(|settlement| settlement.fate != Fate::Delivered) {
            self.due_at = Some(now);
        }
        let fresh = hand.has_room(self.page);
        if fresh {
            self.read_at = None;
        }
        let wanted = self.overdue || self.due_at.is_some_and(|due| due <= now);
        let up_to = self.read_up_to.filter(|_| wanted && self.may_read_due(hand, outage));
        let due = up_to.map(|up_to| {
            let review = self.review_at <= now;
            if review {
                self.review_at = now + RECHECK;
            }
            let limit = if outage { DUE_DURING_OUTAGE } else { self.page };
            DueRead { keys_in_hand: hand.keys(), up_to, limit, review }
        });
        (fresh, due)
    }

    /// `busy` says that messages were in hand when the exchange started.
    pub fn finished(&mut self, read_fresh: bool, busy: bool, response: &Response, now: Instant) {
        if read_fresh {
            self.backlog = response.cut_after.is_some();
            self.read_up_to = self.read_up_to.max(response.cut_after.or(Some(RowId(i64::MAX))));
            if !response.fresh.is_empty() {
                self.own_poll.reset();
            }
            if self.backlog {
                self.read_at = Some(now);
            } else if busy || !response.fresh.is_empty() || !response.due.is_empty() {
                self.read_at.get_or_insert(now + self.own_poll.step());
            }
        }
        if let Some(timers) = response.timers {
            self.overdue = timers.overdue;
            let again = (!response.due.is_empty()).then_some(Duration::ZERO);
            let recheck = (timers.overdue || timers.dead_keys).then_some(RECHECK);
            self.due_at =
                [again, recheck, timers.next].into_iter().flatten().min().map(|wait| now + wait);
        }
    }

    fn may_read_due(&self, hand: &Hand, outage: bool) -> bool {
        self.read_up_to.is_some() && hand.has_room_for_due(if outage { 0 } else { self.page / 2 })
    }
}
