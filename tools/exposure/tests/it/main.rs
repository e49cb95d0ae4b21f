//! The binary, on made-up home folders and with a made-up environment. Every value is drawn at test time.
#![allow(clippy::unwrap_used)]

mod credentials;
mod infection;
mod machine;
mod reports;
mod safety;
mod settings;
mod strange_files;
