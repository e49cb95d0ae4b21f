//! A destination's answers and gaps, as the arrays that the statements take.

use tokio_postgres::types::{ToSql, Type};

use crate::delivery::Receipt;
use crate::message::{Answered, Outcome};

pub(super) type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);

/// Answers as the two marking statements take them.
#[derive(Default)]
pub(super) struct Columns<'a> {
    pub ids: Vec<i64>,
    pub suffixes: Vec<&'a str>,
    outcomes: Vec<&'static str>,
    details: Vec<&'a str>,
}

impl<'a> Columns<'a> {
    pub fn of(answers: &'a [Answered], wanted: impl Fn(&Outcome) -> bool) -> Self {
        let mut columns = Self::default();
        for Answered { id, outcome } in answers.iter().filter(|answer| wanted(&answer.outcome)) {
            let (outcome, detail) = match outcome {
                Outcome::Accepted => ("accepted", ""),
                Outcome::Replaced(job) => ("replaced", job.as_str()),
                Outcome::Renamed(job) => ("renamed", job.as_str()),
                Outcome::Deduplicated(job) => ("deduplicated", job.as_str()),
                Outcome::Refused(reason) => ("refused", reason.as_str()),
            };
            columns.ids.push(id.row.0);
            columns.suffixes.push(&id.suffix);
            columns.outcomes.push(outcome);
            columns.details.push(detail);
        }
        columns
    }

    pub fn parameters(&'a self, batch: &'a i64, follow: &'a bool) -> [Parameter<'a>; 6] {
        [
            (batch, Type::INT8),
            (follow, Type::BOOL),
            (&self.ids, Type::INT8_ARRAY),
            (&self.suffixes, Type::TEXT_ARRAY),
            (&self.outcomes, Type::TEXT_ARRAY),
            (&self.details, Type::TEXT_ARRAY),
        ]
    }
}

/// For `missing.sql`.
pub(super) struct Gaps([Vec<i64>; 3]);

impl Gaps {
    pub fn of(receipt: &Receipt) -> Self {
        let rows = receipt.missing().map(|gap| (gap.after.fence.0, gap.after.batch, gap.before.0));
        Self(rows.collect::<(Vec<_>, Vec<_>, Vec<_>)>().into())
    }

    pub fn followed_by<'a>(&'a self, rest: &[Parameter<'a>]) -> Vec<Parameter<'a>> {
        [&self.0.each_ref().map(|column| (column as _, Type::INT8_ARRAY)), rest].concat()
    }
}
