use crate::InvalidOptions;

/// Why a call failed. `E` is the driver's error. After any variant but `Options`, roll back.
#[derive(Debug, thiserror::Error)]
pub enum Error<E> {
    /// Found before PostgreSQL was called. `index` counts from 0.
    #[error("message {index}: {problem}. {}", problem.hint)]
    Options { index: usize, problem: InvalidOptions },
    /// Sendoff's SQL function refused an argument.
    #[error("{message}. {hint}")]
    Refused { message: String, hint: String },
    #[error("this database has no Sendoff schema; run `sendoff migrate`")]
    NotMigrated(#[source] E),
    #[error(
        "this role may not send or claim; have the schema's owner run: select sendoff.grant_sender('<role>')"
    )]
    NotGranted(#[source] E),
    #[error(transparent)]
    Driver(E),
}

/// What the server said, whichever driver heard it.
#[cfg(any(feature = "tokio-postgres", feature = "sqlx"))]
pub(crate) struct ServerError {
    pub code: String,
    pub message: String,
    pub hint: Option<String>,
}

#[cfg(any(feature = "tokio-postgres", feature = "sqlx"))]
impl<E> Error<E> {
    pub(crate) fn classify(server: Option<ServerError>, error: E) -> Self {
        let Some(ServerError { code, message, hint }) = server else {
            return Self::Driver(error);
        };
        match (code.as_str(), hint) {
            ("22023", Some(hint)) => Self::Refused { message, hint },
            // No such schema; no such function.
            ("3F000" | "42883", _) => Self::NotMigrated(error),
            ("42501", _) => Self::NotGranted(error),
            _ => Self::Driver(error),
        }
    }
}
