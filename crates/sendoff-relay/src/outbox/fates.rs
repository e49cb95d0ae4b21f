//! Settlements, as the arrays that `sql/keyed/` takes.

use tokio_postgres::types::Type;

use super::answers::Parameter;
use crate::keyed::{Fate, Settlement};

#[derive(Default)]
pub(super) struct Fates<'a> {
    ids: Vec<i64>,
    suffixes: Vec<&'a str>,
    fates: Vec<&'static str>,
    reasons: Vec<&'a str>,
    attempts: Vec<Option<i32>>,
    failures: Vec<Option<i32>>,
    waits: Vec<f64>,
}

impl<'a> Fates<'a> {
    /// The delivered ones, which have a cheaper statement, and the rest.
    pub fn split(settlements: &'a [Settlement]) -> (Self, Self) {
        let (mut delivered, mut others) = (Self::default(), Self::default());
        for Settlement { id, fate, .. } in settlements {
            let columns = if *fate == Fate::Delivered { &mut delivered } else { &mut others };
            columns.ids.push(id.row.0);
            columns.suffixes.push(&id.suffix);
            let (name, reason, tries, wait) = match fate {
                Fate::Delivered => continue,
                Fate::Deduplicated(job) => ("deduplicated", job.as_str(), None, 0.0),
                Fate::Dead { reason, tries } => ("dead", reason.as_str(), Some(tries), 0.0),
                Fate::Retry { reason, tries, wait } => {
                    ("retry", reason.as_str(), Some(tries), wait.as_secs_f64())
                }
                Fate::Behind => ("behind", "", None, 0.0),
                Fate::Delayed => ("delayed", "", None, 0.0),
            };
            let count = |count: u32| i32::try_from(count).unwrap_or(i32::MAX);
            columns.fates.push(name);
            columns.reasons.push(reason);
            columns.attempts.push(tries.map(|tries| count(tries.attempts)));
            columns.failures.push(tries.map(|tries| count(tries.failures)));
            columns.waits.push(wait);
        }
        (delivered, others)
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    pub fn parameters(&self) -> [Parameter<'_>; 7] {
        [
            (&self.ids, Type::INT8_ARRAY),
            (&self.suffixes, Type::TEXT_ARRAY),
            (&self.fates, Type::TEXT_ARRAY),
            (&self.reasons, Type::TEXT_ARRAY),
            (&self.attempts, Type::INT4_ARRAY),
            (&self.failures, Type::INT4_ARRAY),
            (&self.waits, Type::FLOAT8_ARRAY),
        ]
    }
}
