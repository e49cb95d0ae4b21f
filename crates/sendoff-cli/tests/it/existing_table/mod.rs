//! Serving a user's own outbox table.

mod deleting;
mod deleting_order;
mod delivery;
mod inspection;
mod moving;
mod retention;
mod shop;
mod stalls;
