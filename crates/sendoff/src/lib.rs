//! Send messages through a transactional outbox, inside your own PostgreSQL transaction.

pub mod schema;
