//! Tells an outage from a bad message, and slows to probing during an outage.

use std::time::Duration;

use tokio::time::Instant;

use super::destination::Verdict;
use super::exchange::{Fate, Item, Tries};
use super::schedule::{Blame, Schedule};
use crate::delivery::Backoff;
use crate::message::{RowId, clean};

/// This many different messages failing in a row are taken for an outage.
const STREAK: usize = 10;
/// It may have been a run of bad messages instead, so each untried one still gets its first try, this far apart.
const UNTRIED_PACE: Duration = Duration::from_millis(5);
const LONGEST_PACE: Duration = Duration::from_secs(2);
/// A wrong `Retry-After` must not stop a queue for days.
pub const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(3600);
/// A shorter outage is not worth a log line.
const BLIP: Duration = Duration::from_millis(300);

#[derive(Debug, Default)]
pub(super) struct Breaker {
    last_success: Option<Instant>,
    /// The messages that failed since then.
    streak: Vec<RowId>,
    outage: Option<Outage>,
    /// The destination asked for quiet until then.
    quiet_until: Option<Instant>,
}

#[derive(Debug)]
struct Outage {
    reason: String,
    since: Instant,
    pace: Backoff,
    next_probe: Instant,
    /// `None` if the destination itself is known to be at fault.
    next_untried: Option<Instant>,
}

impl Breaker {
    pub fn is_open(&self) -> bool {
        self.outage.is_some()
    }

    /// For when no message is left to find out with.
    pub fn close(&mut self) {
        self.outage = None;
        self.streak.clear();
    }

    /// Open, though the messages may be to blame. Untried ones may then go side by side.
    pub fn is_in_doubt(&self) -> bool {
        self.outage.as_ref().is_some_and(|outage| outage.next_untried.is_some())
    }

    /// The time before which nothing may be sent.
    pub fn next_send(&self, untried: bool) -> Option<Instant> {
        let probe =
            |outage: &Outage| outage.next_untried.filter(|_| untried).unwrap_or(outage.next_probe);
        self.outage.as_ref().map(probe).max(self.quiet_until)
    }

    pub fn sending(&mut self, now: Instant) {
        if let Some(Outage { next_untried: Some(next), .. }) = &mut self.outage {
            *next = now + UNTRIED_PACE;
        }
    }

    pub fn stall(&self, now: Instant) -> Option<&str> {
        let lasts =
            |outage: &&Outage| self.quiet_until.unwrap_or(now).max(now) >= outage.since + BLIP;
        self.outage.as_ref().filter(lasts).map(|outage| outage.reason.as_str())
    }

    /// The fate of each message of a batch that was sent at `started`.
    pub fn judge(
        &mut self,
        schedule: &Schedule,
        items: &[Item],
        verdicts: Vec<Verdict>,
        [started, now]: [Instant; 2],
    ) -> Vec<Fate> {
        let succeeded = verdicts.iter().any(Verdict::is_success);
        if succeeded {
            self.last_success = Some(now);
        }
        if succeeded || verdicts.iter().any(|verdict| matches!(verdict, Verdict::Refused(_))) {
            self.close();
        }
        let mut trouble = None;
        let judge = |(item, verdict): (&Item, Verdict)| {
            let (tries, may_be_to_blame) = (item.tries, matches!(verdict, Verdict::Failed { .. }));
            let (reason, retry_after, unavailable) = match verdict {
                Verdict::Accepted => return Fate::Delivered,
                Verdict::Deduplicated(job) => return Fate::Deduplicated(clean(&job)),
                Verdict::Refused(reason) => {
                    let tries = Tries { attempts: tries.attempts + 1, ..tries };
                    return Fate::Dead { reason: clean(&reason), tries };
                }
                Verdict::Failed { reason, retry_after } => (clean(&reason), retry_after, false),
                Verdict::Later(reason) => (clean(&reason), None, false),
                Verdict::Unavailable { reason, retry_after } => (clean(&reason), retry_after, true),
            };
            let retry_after = retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER);
            let row = item.message.id.row;
            let its_own = may_be_to_blame
                && (succeeded || self.others_succeed(row, tries.failed_at.unwrap_or(started)));
            if !succeeded && self.streak.len() < STREAK && !self.streak.contains(&row) {
                self.streak.push(row);
            }
            let outage =
                !succeeded && (unavailable || self.is_open() || self.streak.len() >= STREAK);
            if (unavailable || outage) && !retry_after.is_zero() {
                self.quiet_until = self.quiet_until.max(Some(now + retry_after));
            }
            if outage {
                trouble.get_or_insert_with(|| (reason.clone(), unavailable));
            }
            let blame = match (outage, its_own) {
                (true, _) => Blame::Outage,
                (false, true) => Blame::Message,
                (false, false) => Blame::Unknown,
            };
            schedule.after_failure(tries, blame, reason, retry_after, rand::random())
        };
        let fates = items.iter().zip(verdicts).map(judge).collect();
        if let Some((reason, unavailable)) = trouble {
            self.open(reason, unavailable, started, now);
        }
        fates
    }

    /// Another message was accepted since `since`, and none has failed after that.
    fn others_succeed(&self, row: RowId, since: Instant) -> bool {
        self.last_success.is_some_and(|success| success > since)
            && self.streak.iter().all(|failed| *failed == row)
    }

    fn open(&mut self, reason: String, unavailable: bool, started: Instant, now: Instant) {
        // A call that was already on its way when the outage began is no probe.
        if self.outage.as_ref().is_some_and(|outage| started < outage.since)
            && !(unavailable && self.is_in_doubt())
        {
            return;
        }
        let (since, mut pace) = match self.outage.take() {
            Some(outage) => (outage.since, outage.pace),
            None => (now, Backoff::new(Duration::from_millis(20), LONGEST_PACE)),
        };
        let (next_probe, next_untried) = (now + pace.step(), (!unavailable).then_some(now));
        self.outage = Some(Outage { reason, since, pace, next_probe, next_untried });
    }
}
