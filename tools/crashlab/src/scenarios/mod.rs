//! The scenarios, and what a failure of each most likely means.

mod bodies;
mod copies;
mod judging;
mod orders;
mod rejections;
mod session;

use serde::{Deserialize, Serialize};

pub(crate) use self::session::Session;
use crate::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scenario {
    SingleValid,
    DuplicateSequential,
    DuplicateConcurrent,
    OutOfOrder,
    InvalidSignature,
    MissingSignature,
    StaleTimestamp,
    MalformedJson,
    SequenceConcurrent,
    RawBody,
    RetryAfterDisconnect,
}

impl Scenario {
    pub const ALL: [Self; 11] = [
        Self::SingleValid,
        Self::DuplicateSequential,
        Self::DuplicateConcurrent,
        Self::OutOfOrder,
        Self::InvalidSignature,
        Self::MissingSignature,
        Self::StaleTimestamp,
        Self::MalformedJson,
        Self::SequenceConcurrent,
        Self::RawBody,
        Self::RetryAfterDisconnect,
    ];

    pub fn id(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::SingleValid => "The event once: 2xx, and the expected state",
            Self::DuplicateSequential => "The event three times in turn: one effect",
            Self::DuplicateConcurrent => "Five copies at once, for several rounds: one effect",
            Self::OutOfOrder => {
                "The sequence reversed, and in its other orders: the sequence's state"
            }
            Self::InvalidSignature => "Signed with another secret: 4xx, and no change",
            Self::MissingSignature => "No signature: 4xx, and no change",
            Self::StaleTimestamp => "Signed ten minutes ago: 4xx, and no change",
            Self::MalformedJson => "Signed, but cut short: 4xx, and no change",
            Self::SequenceConcurrent => {
                "The sequence's events at once, for several rounds: the sequence's state"
            }
            Self::RawBody => "The event with odd spacing and escapes: accepted",
            Self::RetryAfterDisconnect => {
                "A delivery that hangs up early, then its retry: one effect"
            }
        }
    }

    /// The likely cause of a failure, and the fix.
    pub fn diagnosis(self) -> (&'static str, &'static str) {
        match self {
            Self::SingleValid => (
                "Without a 2xx: the URL, secret or provider is not the handler's, or it does not verify the raw body. With a wrong state: `expect` is off, `settle` is too short, or `reset` leaves the record of event ids.",
                "Mend this first, as the other scenarios rest on it. `reset` must also clear the inbox.",
            ),
            Self::DuplicateSequential => (
                "The handler does not remember which events it has handled, or takes a repeat for an error.",
                "Claim the event's id in the transaction that does the work, as sendoff.claim does, and answer a repeat with 2xx.",
            ),
            Self::DuplicateConcurrent => (
                "The handler checks for the event's id and records it in two steps, so several copies pass the check.",
                "Let a unique constraint decide, in the transaction that does the work, as sendoff.claim does.",
            ),
            Self::OutOfOrder => (
                "The last event to arrive wins, or an event is dropped when an earlier one has not come.",
                "Store each event's version or time and ignore older ones, or record each fact and work the state out from all of them.",
            ),
            Self::InvalidSignature => (
                "The signature is not verified, the work comes before the check, or the check's error is not caught.",
                "Verify with the provider's library before anything else, and answer 400 if that fails.",
            ),
            Self::MissingSignature => (
                "The check is skipped, or crashes, when the header is absent.",
                "Treat a missing signature as a wrong one.",
            ),
            Self::StaleTimestamp => (
                "The signed time is not checked, so a captured request can be replayed for ever.",
                "Refuse a time that is over five minutes off; the provider's library does.",
            ),
            Self::MalformedJson => (
                "The parser's error is not caught, or is swallowed. After a 5xx the provider retries for days.",
                "Catch it, and answer 400.",
            ),
            Self::SequenceConcurrent => (
                "Two events read the same state and one overwrites the other's result.",
                "Lock the object's row with SELECT … FOR UPDATE, or change it in a single statement.",
            ),
            Self::RawBody => (
                "The signature is checked against JSON that was parsed and written again.",
                "Verify the raw bytes. In Express, give this route express.raw({ type: \"application/json\" }).",
            ),
            Self::RetryAfterDisconnect => (
                "The event's id and its work are recorded apart, and the handler stops between them when the sender hangs up.",
                "Record the id and do the work in one transaction.",
            ),
        }
    }
}

impl std::str::FromStr for Scenario {
    type Err = Error;

    fn from_str(id: &str) -> Result<Self, Error> {
        Self::ALL
            .into_iter()
            .find(|scenario| scenario.id().eq_ignore_ascii_case(id.trim()))
            .ok_or_else(|| {
                Error::misuse(
                    "unknown scenario",
                    format!("use one of: {}", Self::ALL.map(Self::id).join(", ")),
                )
            })
    }
}
