//! Where messages go.

pub mod bullmq;
pub(crate) mod bullmq_postgres;
pub(crate) mod webhook;
