//! Serving a user's own outbox table.

mod delivery;
mod inspection;
mod moving;
mod retention;
mod shop;
mod stalls;
