//! The messages that an owner has read and not settled, and which of them may go next.

use std::collections::{HashMap, HashSet, VecDeque};

use super::destination::Order;
use super::exchange::{Arrival, Fate, Item, Settlement};
use crate::message::RowId;

/// A batch ends with the message that takes it past this size, and no more is read while the hand is past it.
const BYTES: usize = 1 << 20;

#[derive(Debug)]
pub(super) struct Hand {
    order: Order,
    /// A dead letter holds its key.
    strict: bool,
    /// For each key in hand, the messages that are not at the destination.
    lanes: HashMap<String, VecDeque<Item>>,
    /// A key has no turn while one of its messages is at the destination.
    turns: VecDeque<Turn>,
    /// Those in `lanes` and `turns`, and those at the destination.
    rows: HashSet<RowId>,
    /// Of those not at the destination, the new ones and those that have waited. Each kind has room of its own.
    new: Load,
    due: Load,
    unsettled: Vec<Settlement>,
    /// The keys that `unsettled` is about to hold. The outbox does not know of them yet.
    closing: HashSet<String>,
}

#[derive(Debug, Default)]
struct Load {
    rows: usize,
    bytes: usize,
}

#[derive(Debug)]
enum Turn {
    Keyless(Box<Item>),
    Key(String),
}

impl Hand {
    pub fn new(order: Order, strict: bool) -> Self {
        Self {
            order,
            strict,
            lanes: HashMap::new(),
            turns: VecDeque::new(),
            rows: HashSet::new(),
            new: Load::default(),
            due: Load::default(),
            unsettled: Vec::new(),
            closing: HashSet::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn has_room(&self, page: usize) -> bool {
        self.new.rows <= page && self.new.bytes < BYTES
    }

    /// Whether at most so many of the messages that have waited are still to go.
    pub fn has_room_for_due(&self, most: usize) -> bool {
        self.due.rows <= most && self.due.bytes < BYTES
    }

    pub fn has_turns(&self) -> bool {
        !self.turns.is_empty()
    }

    pub fn unsettled(&self) -> usize {
        self.unsettled.len()
    }

    pub fn rows(&self) -> Vec<RowId> {
        self.rows.iter().copied().collect()
    }

    pub fn keys(&self) -> Vec<String> {
        self.lanes.keys().cloned().collect()
    }

    pub fn receive(&mut self, arrival: Arrival) {
        let item = match arrival {
            Arrival::Waiting(settlement) => return self.settle(settlement),
            Arrival::Ready(item) => item,
        };
        self.rows.insert(item.message.id.row);
        if item.message.key.as_ref().is_some_and(|key| self.closing.contains(key)) {
            return self.let_go(*item, Fate::Behind);
        }
        self.load(&item);
        match self.lane_of(&item) {
            None => self.turns.push_back(Turn::Keyless(item)),
            Some(key) => match self.lanes.get_mut(key) {
                Some(lane) => lane.push_back(*item),
                None => {
                    self.turns.push_back(Turn::Key(key.to_owned()));
                    self.lanes.insert(key.to_owned(), VecDeque::from([*item]));
                }
            },
        }
    }

    /// Gives the next turn to a message that has never failed, if there is one. Returns whether there is.
    pub fn prefer_untried(&mut self) -> bool {
        let untried = |turn: &Turn| match turn {
            Turn::Keyless(item) => item.tries.failures == 0,
            Turn::Key(key) => self.lanes[key].front().is_some_and(|item| item.tries.failures == 0),
        };
        let Some(place) = self.turns.iter().position(untried) else { return false };
        self.turns.swap(0, place);
        true
    }

    pub fn next_batch(&mut self, limit: usize) -> Vec<Item> {
        let each_key = if self.order == Order::OnePerKey || self.strict { 1 } else { limit };
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < limit && bytes < BYTES {
            match self.turns.pop_front() {
                None => break,
                Some(Turn::Keyless(item)) => {
                    bytes += item.message.payload.len();
                    batch.push(*item);
                }
                Some(Turn::Key(key)) => {
                    let (lane, end) = (self.lanes.entry(key).or_default(), batch.len() + each_key);
                    while batch.len() < limit.min(end)
                        && bytes < BYTES
                        && let Some(item) = lane.pop_front()
                    {
                        bytes += item.message.payload.len();
                        batch.push(item);
                    }
                }
            }
        }
        batch.iter().for_each(|item| self.unload(item));
        batch
    }

    pub fn answered(&mut self, batch: Vec<Item>, fates: Vec<Fate>) {
        // The keys of the batch in their order, and whether each is now held.
        let mut keys: Vec<(String, bool)> = Vec::new();
        let mut again = Vec::new();
        for (item, fate) in batch.into_iter().zip(fates) {
            let stays = self.order == Order::WholeQueue && matches!(fate, Fate::Retry { .. });
            let holds = !stays && self.holds_key(&fate);
            match (self.lane_of(&item), keys.last_mut()) {
                (Some(key), Some((last, held))) if key == last => *held |= holds,
                (Some(key), _) => keys.push((key.to_owned(), holds)),
                (None, _) => {}
            }
            if stays { again.push(item) } else { self.let_go(item, fate) }
        }
        for item in again.into_iter().rev() {
            self.load(&item);
            self.lanes.entry(String::new()).or_default().push_front(item);
        }
        for (key, held) in keys {
            if !held && self.lanes.get(&key).is_some_and(|lane| !lane.is_empty()) {
                self.turns.push_back(Turn::Key(key));
            } else if let Some(lane) = self.lanes.remove(&key) {
                self.put_in_line(lane);
            }
        }
    }

    /// Makes room for other keys when every message in hand waits behind a slow one.
    pub fn spill(&mut self) {
        if self.turns.is_empty() && self.order != Order::WholeQueue {
            let waiting: Vec<Item> = self.lanes.values_mut().flat_map(std::mem::take).collect();
            self.put_in_line(waiting);
        }
    }

    /// The exchange that carries these also does its reads after them.
    pub fn take_unsettled(&mut self) -> Vec<Settlement> {
        self.closing.clear();
        std::mem::take(&mut self.unsettled)
    }

    pub fn settle(&mut self, settlement: Settlement) {
        if let Some(key) = settlement.key.as_ref().filter(|_| self.holds_key(&settlement.fate)) {
            self.closing.insert(key.clone());
        }
        self.unsettled.push(settlement);
    }

    fn put_in_line(&mut self, items: impl IntoIterator<Item = Item>) {
        for item in items {
            self.unload(&item);
            self.let_go(item, Fate::Behind);
        }
    }

    fn load(&mut self, item: &Item) {
        let load = self.load_of(item);
        (load.rows, load.bytes) = (load.rows + 1, load.bytes + item.message.payload.len());
    }

    fn unload(&mut self, item: &Item) {
        let load = self.load_of(item);
        (load.rows, load.bytes) = (load.rows - 1, load.bytes - item.message.payload.len());
    }

    fn load_of(&mut self, item: &Item) -> &mut Load {
        if item.waited { &mut self.due } else { &mut self.new }
    }

    fn let_go(&mut self, Item { message, lined, .. }: Item, fate: Fate) {
        self.rows.remove(&message.id.row);
        match message.key {
            Some(key) if lined && fate == Fate::Behind => drop(self.closing.insert(key)),
            key => self.settle(Settlement { id: message.id, key, fate }),
        }
    }

    fn holds_key(&self, fate: &Fate) -> bool {
        match fate {
            Fate::Retry { .. } | Fate::Behind => true,
            Fate::Dead { .. } => self.strict,
            Fate::Delivered | Fate::Deduplicated(_) | Fate::Delayed => false,
        }
    }

    fn lane_of<'a>(&self, item: &'a Item) -> Option<&'a str> {
        if self.order == Order::WholeQueue { Some("") } else { item.message.key.as_deref() }
    }
}
