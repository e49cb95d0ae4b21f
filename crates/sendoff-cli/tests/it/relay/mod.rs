//! The promises of the relay.
