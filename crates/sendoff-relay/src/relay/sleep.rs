//! When to hold a bell's lock, so that its writers ring, and when to let go and poll.

use std::time::Duration;

use tokio::time::Instant;

use crate::delivery::Backoff;
use crate::outbox::{BellSet, Lock};

/// How soon to try a lock again that writers held.
const RETRY: Duration = Duration::from_millis(20);
/// Each time the lock is taken from under busy writers, they all ring once. The stay grows until that is rare.
const FIRST_STAY: Duration = Duration::from_millis(100);
const LONGEST_STAY: Duration = Duration::from_secs(4);
/// A bell that slept this long was not still busy.
const CALM: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy)]
enum State {
    Asleep { lock: Lock, since: Instant },
    Awake { until: Instant },
}

pub(super) struct Sleep {
    bells: [(State, Backoff); 16],
}

impl Sleep {
    pub fn new(now: Instant) -> Self {
        Self {
            bells: std::array::from_fn(|_| {
                (State::Awake { until: now }, Backoff::new(FIRST_STAY, LONGEST_STAY))
            }),
        }
    }

    pub fn awake(&self) -> BellSet {
        self.select(|state| matches!(state, State::Awake { .. }))
    }

    pub fn held(&self) -> BellSet {
        self.select(|state| matches!(state, State::Asleep { lock: Lock::Ours, .. }))
    }

    /// The locks to try now. Another relay's are among them, in case it has died.
    pub fn to_lock(&self, now: Instant) -> BellSet {
        self.select(|state| match state {
            State::Awake { until } => until <= now,
            State::Asleep { lock, .. } => lock != Lock::Ours,
        })
    }

    pub fn next_try(&self) -> Option<Instant> {
        let times = self.bells.iter().filter_map(|(state, _)| match state {
            State::Awake { until } => Some(*until),
            State::Asleep { .. } => None,
        });
        times.min()
    }

    pub fn tried(&mut self, bell: i32, lock: Lock, now: Instant) {
        let (state, _) = &mut self.bells[bell as usize & 15];
        *state = match (*state, lock) {
            (_, Lock::WritersInFlight) => State::Awake { until: now + RETRY },
            (State::Asleep { since, .. }, lock) => State::Asleep { lock, since },
            (State::Awake { .. }, lock) => State::Asleep { lock, since: now },
        };
    }

    /// These bells' locks were let go because writers are busy.
    pub fn released(&mut self, bells: BellSet, now: Instant) {
        for bell in bells.numbers() {
            let (state, stay) = &mut self.bells[bell as usize];
            if let State::Asleep { since, .. } = *state {
                if now - since > CALM {
                    stay.reset();
                }
                *state = State::Awake { until: now + stay.step() };
            }
        }
    }

    fn select(&self, wanted: impl Fn(State) -> bool) -> BellSet {
        (0..)
            .zip(&self.bells)
            .filter(|(_, (state, _))| wanted(*state))
            .map(|(bell, _)| bell)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bell_that_stays_busy_is_locked_ever_more_rarely() {
        let mut now = Instant::now();
        let mut sleep = Sleep::new(now);
        (0..16).for_each(|bell| sleep.tried(bell, Lock::Ours, now));
        let mut stay = |asleep_for| {
            now += asleep_for;
            sleep.released(BellSet::one(3), now);
            assert_eq!((sleep.awake(), sleep.to_lock(now)), (BellSet::one(3), BellSet::default()));
            let stay = sleep.next_try().unwrap() - now;
            now += stay;
            sleep.tried(3, Lock::Ours, now);
            stay.as_millis()
        };
        assert_eq!([0; 8].map(|_| stay(RETRY)), [100, 200, 400, 800, 1600, 3200, 4000, 4000]);
        assert_eq!(stay(2 * CALM), 100);
    }

    #[test]
    fn a_bell_with_silent_writers_stays_awake() {
        let now = Instant::now();
        let mut sleep = Sleep::new(now);
        (0..16).for_each(|bell| sleep.tried(bell, Lock::AnotherRelays, now));
        assert_eq!((sleep.awake(), sleep.held()), (BellSet::default(), BellSet::default()));
        sleep.tried(5, Lock::WritersInFlight, now);
        assert_eq!(sleep.awake(), BellSet::one(5));
    }
}
