//! The `sendoff` schema: its SQL, and bringing a database up to date.

#[cfg(feature = "tokio-postgres")]
mod migrate;

#[cfg(feature = "tokio-postgres")]
pub use migrate::{Error, Migrated, Status, migrate, status};

/// The schema version that this crate installs.
pub const VERSION: i32 = MIGRATIONS.len() as i32;

/// The files of each version, in order. The last one records the version in `sendoff.migrations`.
const MIGRATIONS: &[&[&str]] = &[&[
    include_str!("../../sql/0001/migrations.sql"),
    include_str!("../../sql/0001/tables.sql"),
    include_str!("../../sql/0001/doorbell.sql"),
    include_str!("../../sql/0001/checks.sql"),
    include_str!("../../sql/0001/job_id.sql"),
    include_str!("../../sql/0001/options.sql"),
    include_str!("../../sql/0001/send.sql"),
    include_str!("../../sql/0001/publish.sql"),
    include_str!("../../sql/0001/inbox.sql"),
    include_str!("../../sql/0001/grants.sql"),
]];

/// The whole schema, for another migration tool. It has no BEGIN or COMMIT and changes no setting.
pub fn sql() -> String {
    sql_after(0)
}

fn sql_after(version: i32) -> String {
    let missing = (1..).zip(MIGRATIONS).filter(|(number, _)| *number > version);
    let scripts = missing.map(|(number, files)| {
        format!("-- Sendoff schema, version {number}\n\n{}", files.join("\n"))
    });
    scripts.collect::<Vec<_>>().join("\n")
}
