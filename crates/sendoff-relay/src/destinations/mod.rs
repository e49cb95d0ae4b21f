//! Where messages go.

#[cfg(any(feature = "nats", feature = "rabbitmq"))]
pub(crate) mod broker;
pub mod bullmq;
pub(crate) mod bullmq_postgres;
#[cfg(feature = "kafka")]
pub(crate) mod kafka;
#[cfg(feature = "nats")]
pub(crate) mod nats;
#[cfg(feature = "rabbitmq")]
pub(crate) mod rabbitmq;
pub(crate) mod webhook;
