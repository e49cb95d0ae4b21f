//! Where messages go.

pub mod bullmq;
