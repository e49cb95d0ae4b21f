//! Webhooks and brokers. Each passes `conformance`, and has tests of its own.

#[macro_use]
mod conformance;

mod bullmq_postgres;
mod retries;
mod scene;
mod webhook;
