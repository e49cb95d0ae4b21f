//! Serving a user's own outbox table.

mod inspection;
mod moving;
mod retention;
mod shop;
