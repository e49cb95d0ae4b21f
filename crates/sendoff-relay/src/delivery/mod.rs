//! Delivers one queue. It knows neither SQL nor Redis: it talks to a [`Ledger`] and a [`Destination`].

mod backoff;
mod bell;
mod floor;
mod owner;
mod pipeline;
mod ports;
mod receipt;
mod reconcile;
mod sweep;

pub use backoff::Backoff;
pub use bell::{Activity, Bell};
pub use floor::{Horizon, Scan, Sight, TransactionId, full_scan_gap};
pub use owner::Owner;
pub use ports::{
    Batch, Claim, Destination, Direction, Fault, Inspection, Job, Lease, Ledger, Page, Recovery,
    Reply, Unfinished,
};
pub use receipt::{Fence, Gap, Position, Receipt, Term};
