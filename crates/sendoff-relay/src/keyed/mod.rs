//! Delivers one queue to a destination that keeps no receipt: at least once, in order for each key, with retries.
//!
//! `owner` does the I/O. `hand`, `breaker`, `schedule` and `agenda` make the decisions, and have none.

mod agenda;
mod breaker;
mod destination;
mod exchange;
mod hand;
mod owner;
mod schedule;
#[cfg(test)]
mod tests;

pub(crate) use breaker::LONGEST_RETRY_AFTER;
pub use destination::{Capacity, KeyedDestination, Order, Queue, Verdict};
pub(crate) use exchange::{Arrival, Fate, Item, Request, Response, Settlement, Timers, Tries};
pub(crate) use owner::KeyedOwner;
pub use schedule::Schedule;
