//! A stack whose queue `orders` goes to a destination under test.

use std::collections::{BTreeMap, HashSet};
use std::ops::{Deref, RangeInclusive};

use sendoff_testbed::{Process, eventually};

use crate::stack::{BRISK, Stack};

/// A real server of one kind, and a real client that reads what it got.
pub trait Target {
    /// BullMQ's jobs carry no key or headers, and its queues take no `retry`.
    const IS_BULLMQ: bool = false;

    /// Ready to take the queue `orders`, with any topic.
    async fn start() -> Self;

    /// The keys of its `[destinations.NAME]` section.
    fn settings(&self) -> String;

    /// All that it has accepted so far, with each key's messages in their order of arrival.
    async fn received(&mut self) -> Vec<Received>;

    /// It takes nothing until [`Self::come_back`], and keeps what it has.
    async fn go_down(&mut self);

    async fn come_back(&mut self);

    /// The payload of a message that it refuses, while it accepts small ones.
    async fn poison(&mut self) -> String;

    /// The text that it keeps for a payload, or `None` if its docs say that it refuses that one.
    fn stored(payload: &str) -> Option<&str> {
        Some(payload)
    }
}

#[derive(Debug, Clone)]
pub struct Received {
    pub id: String,
    pub topic: String,
    pub key: Option<String>,
    pub payload: String,
    pub headers: BTreeMap<String, String>,
}

pub struct Scene<T> {
    pub stack: Stack,
    pub target: T,
}

impl<T> Deref for Scene<T> {
    type Target = Stack;

    fn deref(&self) -> &Stack {
        &self.stack
    }
}

impl<T: Target> Scene<T> {
    pub async fn start() -> Self {
        let (stack, target) = tokio::join!(Stack::start(), T::start());
        let mut scene = Self { stack, target };
        scene.configure("", "");
        scene
    }

    /// More keys for the destination's section and the queue's.
    pub fn configure(&mut self, destination: &str, queue: &str) {
        self.stack.config = format!(
            "{BRISK}[destinations.there]\n{}\n{destination}\n[queues.orders]\ndestination = 'there'\n{queue}\n",
            self.target.settings()
        );
    }

    /// Starts a relay, and waits until no message is pending.
    pub async fn deliver(&self) -> Process {
        let relay = self.relay();
        self.drained().await;
        relay
    }

    /// Sends `{"n": n}` for each number. `key` is SQL, and may use `n`.
    pub async fn send_keyed(&self, numbers: RangeInclusive<i32>, key: &str) {
        let (first, last) = numbers.into_inner();
        self.sql(&format!(
            "select count(sendoff.send('orders', 'order.created', json_build_object('n', n), ({key})::text)) \
             from generate_series({first}, {last}) as n"
        ))
        .await;
    }

    pub async fn send_payload(&self, payload: &str, key: &str) {
        let sql = "select sendoff.send('orders', 'order.created', $1::text, $2)";
        self.client.query(sql, &[&payload, &key]).await.unwrap();
    }

    /// Waits for `count` different messages, and gives the first copy of each.
    pub async fn first_copies(&mut self, count: usize) -> Vec<Received> {
        let mut firsts = Vec::new();
        eventually(&format!("{count} messages at the destination"), async || {
            let mut seen = HashSet::new();
            firsts = self.target.received().await;
            firsts.retain(|message| seen.insert(message.id.clone()));
            firsts.len() >= count
        })
        .await;
        assert_eq!(firsts.len(), count);
        firsts
    }
}

pub fn number(payload: &str) -> i32 {
    serde_json::from_str::<serde_json::Value>(payload).unwrap()["n"].as_i64().unwrap_or(-1) as i32
}

/// The messages are `1..=last`, and were sent with the key `n % keys`.
pub fn assert_in_order(messages: &[Received], last: i32, keys: i32) {
    let mut numbers: Vec<_> = messages.iter().map(|message| number(&message.payload)).collect();
    let mut expected: Vec<_> = (1..=last).collect();
    numbers.sort_by_key(|n| n % keys);
    expected.sort_by_key(|n| n % keys);
    assert_eq!(numbers, expected);
}
