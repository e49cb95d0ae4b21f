//! Finding the servers and Node, and installing them when they are missing.
//!
//! These functions block, for minutes if they have to download.

mod builds;
mod program;
mod psycopg;
mod sources;
pub(crate) mod store;

use std::path::Path;

pub use builds::{
    PostgresBuild, RedisBuild, chromium, mongodb, moto, nats, node, pgbouncer, postgres, rabbitmq,
    redis,
};
pub use program::Program;
pub(crate) use program::output_of;
pub use psycopg::psycopg;

/// The checkout that this crate was built from.
pub fn workspace_root() -> &'static Path {
    let manifest_dir = Path::new(env!("CARGO_MANIFEST_DIR"));
    manifest_dir.ancestors().nth(2).unwrap_or(manifest_dir)
}

pub(crate) fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}
