//! Where messages go.

pub mod bullmq;
pub(crate) mod webhook;
