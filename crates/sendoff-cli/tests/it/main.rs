//! The `sendoff` binary against real servers and real BullMQ.
#![allow(clippy::unwrap_used)]

mod bullmq;
mod command_line;
mod existing_table;
mod recovery;
mod postgres_deployments;
mod redis_deployments;
mod relay;
mod stack;
