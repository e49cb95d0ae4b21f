//! Where Redis is, and how to run a script on it.

mod connection;
mod endpoint;

pub use connection::{Redis, RedisFault, Script};
pub use endpoint::{BadUrl, Endpoint};
