//! All of the relay's SQL.

mod database;

pub use database::{Database, DatabaseError, Statement};
