//! The receipt's stored form, format 1. docs/guarantees.md describes it; every later release must read it.
//!
//! `ids` is a list of message ids with spaces between. Outcomes are JSON, `[[index, kind, detail], …]`, and list
//! only the messages that were not simply accepted.

use std::fmt::Write;

use crate::delivery::{Batch, Fence, Gap, Position, Receipt};
use crate::message::{Answered, MessageId, Outcome, clean};

pub(super) fn write_ids(batch: &Batch) -> String {
    let mut ids = String::new();
    for id in batch
        .unmarked
        .iter()
        .map(|answer| &answer.id)
        .chain(batch.messages.iter().map(|message| &message.id))
    {
        let _ = write!(ids, "{id} ");
    }
    ids
}

pub(super) fn write_outcomes(answers: &[Answered]) -> String {
    let listed = answers.iter().enumerate().filter_map(|(index, answer)| match &answer.outcome {
        Outcome::Accepted => None,
        Outcome::Replaced(job) => Some((index, "replaced", job)),
        Outcome::Renamed(job) => Some((index, "renamed", job)),
        Outcome::Deduplicated(job) => Some((index, "deduplicated", job)),
        Outcome::Refused(reason) => Some((index, "refused", reason)),
    });
    serde_json::json!(listed.collect::<Vec<_>>()).to_string()
}

/// Fills in `outcomes`, which stand for the ids from index `first` on.
pub(super) fn read_outcomes(text: &str, first: usize, outcomes: &mut [Outcome]) -> Option<()> {
    for (index, kind, detail) in serde_json::from_str::<Vec<(usize, String, String)>>(text).ok()? {
        let detail = clean(&detail);
        *outcomes.get_mut(index.checked_sub(first)?)? = match kind.as_str() {
            "replaced" => Outcome::Replaced(detail),
            "renamed" => Outcome::Renamed(detail),
            "deduplicated" => Outcome::Deduplicated(detail),
            "refused" => Outcome::Refused(detail),
            _ => return None,
        };
    }
    Some(())
}

pub(super) fn read(
    position: &str,
    ids: &str,
    earlier_outcomes: &str,
    last_outcomes: &str,
    gaps: &str,
) -> Option<Receipt> {
    let gap = |text: &str| {
        let (after, before) = text.split_once('-')?;
        Some(Gap { after: read_position(after)?, before: Fence(before.parse().ok()?) })
    };
    let gaps = gaps.split_whitespace().map(gap).collect::<Option<_>>()?;
    let ids: Vec<_> = ids.split_whitespace().map(MessageId::parse).collect::<Option<_>>()?;
    let mut outcomes = vec![Outcome::Accepted; ids.len()];
    read_outcomes(earlier_outcomes, 0, &mut outcomes)?;
    read_outcomes(last_outcomes, 0, &mut outcomes)?;
    let unmarked =
        ids.into_iter().zip(outcomes).map(|(id, outcome)| Answered { id, outcome }).collect();
    Some(Receipt { position: read_position(position)?, unmarked, gaps })
}

fn read_position(text: &str) -> Option<Position> {
    let (fence, batch) = text.split_once('.')?;
    Some(Position { fence: Fence(fence.parse().ok()?), batch: batch.parse().ok()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_receipt_of_format_1_is_read_whole() {
        let ids = "outbox-7-aa outbox-8-bb outbox-9-cc outbox-10-dd outbox-11-ee ";
        let earlier = r#"[[0,"replaced","old"],[1,"renamed","outbox-8-bb"]]"#;
        let receipt = read(
            "3.12",
            ids,
            earlier,
            r#"[[3,"deduplicated","a\/b"],[4,"refused","no"]]"#,
            "0.0-3 ",
        )
        .unwrap();
        assert_eq!(receipt.position, Position { fence: Fence(3), batch: 12 });
        assert_eq!(receipt.gaps, [Gap { after: Position::default(), before: Fence(3) }]);
        let outcomes: Vec<_> = receipt
            .unmarked
            .iter()
            .map(|answer| (answer.id.row.0, answer.outcome.clone()))
            .collect();
        let expected = [
            (7, Outcome::Replaced("old".into())),
            (8, Outcome::Renamed("outbox-8-bb".into())),
            (9, Outcome::Accepted),
            (10, Outcome::Deduplicated("a/b".into())),
            (11, Outcome::Refused("no".into())),
        ];
        assert_eq!(outcomes, expected);
        assert_eq!(write_outcomes(&receipt.unmarked[..3]), earlier);
    }

    #[test]
    fn a_damaged_receipt_is_not_guessed_at() {
        assert_eq!(read("3", "", "[]", "[]", ""), None);
        assert_eq!(read("3.1", "7-aa", "[]", "[]", ""), None);
        assert_eq!(read("3.1", "outbox-7-aa", "[]", r#"[[1,"refused","no"]]"#, ""), None);
    }
}
