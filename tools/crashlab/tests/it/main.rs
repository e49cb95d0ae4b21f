#![allow(clippy::unwrap_used)]

mod config;
mod handler;
mod planted;
