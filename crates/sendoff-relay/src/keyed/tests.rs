//! The decisions, without I/O. The conformance suite covers the rest against real servers.

use std::collections::BTreeMap;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::time::Instant;

use super::breaker::Breaker;
use super::hand::Hand;
use super::schedule::Blame;
use super::*;
use crate::message::{Message, MessageId, RowId};

const SECOND: Duration = Duration::from_secs(1);

fn item(row: i64, key: Option<String>) -> Item {
    let id = MessageId { row: RowId(row), suffix: String::new() };
    Item {
        message: Message { id, key, ..Message::default() },
        tries: Tries::default(),
        waited: false,
        lined: false,
    }
}

fn attempts(breaker: &mut Breaker, item: Item, verdict: Verdict, at: Instant) -> Option<u32> {
    match &breaker.judge(&Schedule::default(), &[item], vec![verdict], [at, at])[0] {
        Fate::Retry { tries, .. } | Fate::Dead { tries, .. } => Some(tries.attempts),
        _ => None,
    }
}

fn failed_before(row: i64, at: Instant) -> Item {
    Item { tries: Tries { attempts: 0, failures: 1, failed_at: Some(at) }, ..item(row, None) }
}

#[test]
fn the_default_schedule_starts_at_a_second_and_spans_three_days() {
    let (mut tries, mut waits) = (Tries::default(), Vec::new());
    while let Fate::Retry { tries: after, wait, .. } =
        Schedule::default().after_failure(tries, Blame::Message, String::new(), Duration::ZERO, 0.5)
    {
        tries = after;
        waits.push(wait);
    }
    assert_eq!(waits[0], SECOND);
    assert_eq!(waits.iter().sum::<Duration>().as_secs().div_ceil(3600), 72);
}

#[test]
fn the_start_of_an_outage_does_not_kill_a_message_on_its_last_attempt() {
    let (mut breaker, start) = (Breaker::default(), Instant::now());
    let schedule = Schedule::new(vec![SECOND]).unwrap();
    let mut fail = |attempts, at: u32, after_success: bool| {
        let now = start + SECOND * at;
        if after_success {
            breaker.judge(&schedule, &[item(2, None)], vec![Verdict::Accepted], [now, now]);
        }
        let tries = Tries { attempts, failures: 1, failed_at: Some(now - SECOND) };
        breaker
            .judge(
                &schedule,
                &[Item { tries, ..item(1, None) }],
                vec![Verdict::failed("")],
                [now, now],
            )
            .remove(0)
    };
    assert!(matches!(fail(1, 1, true), Fate::Retry { tries: Tries { attempts: 2, .. }, .. }));
    assert!(matches!(fail(2, 2, false), Fate::Retry { .. }));
    assert!(matches!(fail(2, 3, true), Fate::Dead { tries: Tries { attempts: 2, .. }, .. }));
}

#[test]
fn a_failure_counts_only_if_another_message_was_accepted_since_the_last() {
    let (mut breaker, start) = (Breaker::default(), Instant::now());
    let mut fail = |row, last: u32, now: u32, after_success: bool| {
        if after_success {
            attempts(&mut breaker, item(99, None), Verdict::Accepted, start + SECOND * now);
        }
        attempts(
            &mut breaker,
            failed_before(row, start + SECOND * last),
            Verdict::failed(""),
            start + SECOND * now,
        )
    };
    assert_eq!(fail(1, 0, 1, false), Some(0));
    assert_eq!(fail(1, 1, 2, true), Some(1));
    assert_eq!(fail(1, 2, 3, false), Some(0));
    assert_eq!(fail(2, 0, 4, false), Some(0), "the last answer for another message was a failure");
}

#[test]
fn an_unavailable_destination_uses_up_no_attempt_and_gets_its_quiet() {
    let (mut breaker, start) = (Breaker::default(), Instant::now());
    attempts(&mut breaker, item(1, None), Verdict::Accepted, start + SECOND);
    let busy = Verdict::Unavailable { reason: "429".into(), retry_after: Some(SECOND * 7) };
    assert_eq!(attempts(&mut breaker, failed_before(2, start), busy, start + SECOND), Some(0));
    attempts(&mut breaker, item(3, None), Verdict::Accepted, start + SECOND);
    assert_eq!(breaker.next_send(true), Some(start + SECOND * 8));
}

#[test]
fn a_message_that_nothing_takes_yet_uses_up_no_attempt_and_stops_no_other() {
    let (mut breaker, start) = (Breaker::default(), Instant::now());
    attempts(&mut breaker, item(1, None), Verdict::Accepted, start + SECOND);
    let unbound = Verdict::Later("no binding".into());
    assert_eq!(attempts(&mut breaker, failed_before(2, start), unbound, start + SECOND), Some(0));
    assert!(!breaker.is_open());
}

/// Against a model of the outbox in which a held key stays held.
#[test]
fn no_message_passes_an_earlier_one_of_its_key() {
    for seed in 0..500 {
        let mut random = StdRng::seed_from_u64(seed);
        let strict = random.random();
        let mut hand =
            Hand::new(if seed % 2 == 0 { Order::OnePerKey } else { Order::WithinBatch }, strict);
        let (mut calls, mut held, mut next_row) = (Vec::<Vec<Item>>::new(), Vec::new(), 0);
        let mut unsent: BTreeMap<String, Vec<RowId>> = BTreeMap::new();
        let (mut in_transit, mut settled, mut delivered) = (Vec::new(), 0, 0);
        for step in 0..400 {
            match random.random_range(0..10) {
                0..3 => {
                    in_transit.drain(..).for_each(|arrival| hand.receive(arrival));
                    for Settlement { key, fate, .. } in hand.take_unsettled() {
                        settled += 1;
                        if matches!(fate, Fate::Retry { .. } | Fate::Behind)
                            || strict && fate != Fate::Delivered
                        {
                            held.extend(key);
                        }
                    }
                    for _ in 0..random.random_range(0..6) {
                        next_row += 1;
                        let key = (step / 20 + random.random_range(0..3)).to_string();
                        if !held.contains(&key) {
                            unsent.entry(key.clone()).or_default().push(RowId(next_row));
                            in_transit.push(Arrival::Ready(Box::new(item(next_row, Some(key)))));
                        }
                    }
                }
                3..6 => calls.push(hand.next_batch(random.random_range(1..5))),
                6..9 if !calls.is_empty() => {
                    let batch = calls.swap_remove(random.random_range(0..calls.len()));
                    let (reason, tries, mut failing) = (String::new(), Tries::default(), false);
                    let mut fate = |Item { message, .. }: &Item| {
                        failing |= random.random_ratio(1, 20);
                        if failing {
                            return Fate::Retry { reason: reason.clone(), tries, wait: SECOND };
                        }
                        let line = unsent.get_mut(message.key.as_ref().unwrap()).unwrap();
                        assert_eq!(line[0], message.id.row, "seed {seed}");
                        let dead = random.random_ratio(1, 20);
                        if !(dead && strict) {
                            line.remove(0);
                        }
                        delivered += 1;
                        if dead {
                            Fate::Dead { reason: reason.clone(), tries }
                        } else {
                            Fate::Delivered
                        }
                    };
                    let fates = batch.iter().map(&mut fate).collect();
                    hand.answered(batch, fates);
                }
                _ => hand.spill(),
            }
        }
        assert!(delivered > 0 && settled > 0, "seed {seed}");
    }
}
