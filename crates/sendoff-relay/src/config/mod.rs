//! Flags, environment and `sendoff.toml`, resolved into one [`Config`].

mod resolved;

pub use resolved::{Columns, Config, Destination, QueueConfig, Table, Tuning};
