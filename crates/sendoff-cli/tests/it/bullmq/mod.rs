//! Our jobs, held to real BullMQ 5 and 6.
