//! What whoever is on call uses.

mod changing;
mod doctor;
mod endpoints;
mod listening;
mod logs;
mod looking;
mod operations;
mod running;
mod tracing;
