//! All of the relay's SQL.

mod answers;
mod database;
mod doorbell;
mod fates;
mod inbox;
mod keyed;
mod leases;
mod operator;
mod queue;
mod retention;
mod schema;
mod source;
mod types;

pub use database::{Database, DatabaseError, Statement};
pub use doorbell::{BellSet, Deafness, Doorbell, Lock, Signal};
pub(crate) use keyed::KeyedLedger;
pub use leases::{Leases, QueueRow, RelayRow};
pub use operator::{LeftBehind, Moved, allow_move, renew_source};
pub use queue::QueueLedger;
pub use schema::{SchemaError, check_schema};
pub use source::Source;
