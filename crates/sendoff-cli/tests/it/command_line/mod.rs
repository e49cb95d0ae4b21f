//! Flags, config and `sendoff migrate`.

mod connecting;
mod crashlab;
mod migrate;
mod signals;
mod terminal;
mod tls;
mod usage;
