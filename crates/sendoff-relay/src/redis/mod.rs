//! Where Redis is, and how to run a script on it.

mod endpoint;

pub use endpoint::{BadUrl, Endpoint};
