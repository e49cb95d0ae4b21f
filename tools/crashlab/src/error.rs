//! Why a run could not be made. A handler that fails a scenario is no error: that is in the report.

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{problem}")]
pub struct Error {
    pub problem: String,
    #[help]
    pub help: String,
    /// The set-up is wrong, as opposed to a server being away.
    pub is_misuse: bool,
}

impl Error {
    pub(crate) fn misuse(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { problem: problem.into(), help: help.into(), is_misuse: true }
    }

    pub(crate) fn failure(problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { is_misuse: false, ..Self::misuse(problem, help) }
    }

    pub(crate) fn at(self, place: impl std::fmt::Display) -> Self {
        Self { problem: format!("{place}: {}", self.problem), ..self }
    }
}

/// An error's innermost cause. The outer ones tend to quote a URL, with its secrets.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source())
        .last()
        .unwrap_or(error)
        .to_string()
}
