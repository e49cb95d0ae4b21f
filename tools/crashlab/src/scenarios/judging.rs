//! The steps that reset, observe and judge the state.

use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};

use super::session::{Failure, Session, Stop};
use crate::Error;
use crate::lab::Hook;
use crate::state::matches;
use crate::target::Answer;

/// How long background work may take without `settle`.
const PATIENCE: Duration = Duration::from_secs(2);

impl Session<'_> {
    pub(super) async fn reset(&self) -> Result<(), Stop> {
        self.call("reset", self.lab.reset.as_ref()).await.map(drop)
    }

    pub(super) fn settle(&self) -> Duration {
        self.lab.settle.or(self.measured_settle.get().copied()).unwrap_or_default()
    }

    /// Unless `settle` is set, takes it from how long after the answer the state comes right.
    pub(super) async fn measure_settle(&self, expected: &Value) -> Result<(), Stop> {
        let (answered, mut is_late) = (Instant::now(), false);
        while self.lab.settle.is_none() && answered.elapsed() < PATIENCE {
            if matches(expected, &self.state().await?.unwrap_or_default()) {
                if is_late {
                    self.measured_settle
                        .get_or_init(|| 3 * answered.elapsed() + Duration::from_millis(100));
                }
                break;
            }
            is_late = true;
            sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }

    /// After the whole settling time: a state that is right early may yet get a second effect.
    pub(super) async fn settled_state(&self) -> Result<Option<Value>, Stop> {
        if self.lab.observe.is_some() && !self.settle().is_zero() {
            sleep(self.settle()).await;
        }
        self.state().await
    }

    pub(super) async fn state(&self) -> Result<Option<Value>, Stop> {
        self.call("observe", self.lab.observe.as_ref()).await
    }

    /// Fails unless the state is `expected`, and every answer `is_fine`. `what` was sent.
    pub(super) async fn judge(
        &self,
        what: &str,
        expected: &Value,
        answers: &[Answer],
        is_fine: fn(&Answer) -> bool,
    ) -> Result<(), Stop> {
        let actual = self.settled_state().await?.unwrap_or_default();
        let problem = match (matches(expected, &actual), answers.iter().all(is_fine)) {
            (true, true) => return Ok(()),
            (true, false) => "the state is right, but the provider would go on retrying",
            (false, _) => "the state is wrong",
        };
        let mut kinds: Vec<_> = answers.iter().map(Answer::to_string).collect();
        kinds.sort();
        kinds.dedup();
        let detail = format!("after {what}, answered with {}, {problem}", kinds.join(" and "));
        Err(Stop::Failed(Box::new(Failure {
            detail,
            states: Some((expected.clone(), actual)),
            order: None,
        })))
    }

    async fn call<T>(&self, name: &str, hook: Option<&Hook<T>>) -> Result<Option<T>, Stop> {
        let Some(hook) = hook else { return Ok(None) };
        let why = match timeout(self.lab.timeout, hook()).await {
            Ok(Ok(value)) => return Ok(Some(value)),
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("it took over {:?}", self.lab.timeout),
        };
        let help = format!("try `{name}` by hand, and see that your application is still running");
        Err(Stop::Broken(Error::failure(format!("`{name}` failed: {why}"), help)))
    }
}
