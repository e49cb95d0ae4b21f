//! The promises of the relay.

mod atomic;
