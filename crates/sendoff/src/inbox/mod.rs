//! Makes a handler's work happen once, however often its job or event arrives.
//!
//! Each driver has a function `once`, which runs the claim and the work in one transaction.

#[cfg(feature = "sqlx")]
pub mod sqlx;
#[cfg(feature = "tokio-postgres")]
pub mod tokio_postgres;

use crate::Error;

/// A transaction that messages can be claimed in.
///
/// Pools and bare connections do not have this trait: through them a claim would outlive failed work.
#[diagnostic::on_unimplemented(
    message = "messages are claimed inside a transaction, and `{Self}` is not one",
    note = "begin a transaction, and claim in it before the work that must happen once"
)]
pub trait Inbox: Send {
    /// The driver's error.
    type DriverError;

    /// True if `consumer` has not claimed `message_id` before. The claim rolls back with this transaction.
    ///
    /// It waits for another transaction that holds the same claim. If that one commits, this gives false
    /// under READ COMMITTED, and a serialization failure under stricter isolation.
    fn claim(
        &mut self,
        consumer: &str,
        message_id: &str,
    ) -> impl Future<Output = Result<bool, Error<Self::DriverError>>> + Send;
}

const CLAIM: &str = "select sendoff.claim($1, $2)";

/// Above READ COMMITTED, a claim fails so if another copy committed it meanwhile. A new snapshot sees that.
const SERIALIZATION_FAILURE: &str = "40001";
const NEW_SNAPSHOT: &str = "rollback and chain";

/// After an error that the work ignored, COMMIT would roll back and report success. This fails instead.
const STILL_USABLE: &str = "select";
