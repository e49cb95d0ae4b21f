//! A user's own outbox table.
