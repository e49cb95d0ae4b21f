//! The engine behind `sendoff relay`. ARCHITECTURE.md maps it.

pub mod config;
pub mod existing_table;
pub mod outbox;
pub mod postgres;
pub mod redis;
