//! Flags, config and `sendoff migrate`.
