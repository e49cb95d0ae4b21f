//! Flags, config and `sendoff migrate`.

mod connecting;
mod migrate;
mod signals;
mod terminal;
mod tls;
mod usage;
