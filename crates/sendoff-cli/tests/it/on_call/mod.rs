//! What whoever is on call uses.

mod changing;
mod endpoints;
mod listening;
mod looking;
mod operations;
mod running;
