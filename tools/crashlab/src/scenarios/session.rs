//! The steps that scenarios are made of.

use http::{HeaderMap, HeaderValue};
use serde_json::Value;
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use crate::lab::Hook;
use crate::provider::{Event, Signer, Signing};
use crate::state::{asserts_something, matches};
use crate::target::{Answer, Delivery};
use crate::{Error, Lab, Outcome, Scenario, Status};

/// At least how often a delivery that was turned away is sent again, after the others, as a provider would.
const RETRIES: usize = 2;

pub struct Session<'a> {
    pub(super) lab: &'a Lab,
    signer: Signer,
}

/// Why a scenario ends without passing.
pub(super) enum Stop {
    NotTested(String),
    Failed(Box<Failure>),
    Broken(Error),
}

#[derive(Default)]
pub(super) struct Failure {
    pub detail: String,
    /// Expected and actual.
    pub states: Option<(Value, Value)>,
    pub order: Option<Vec<String>>,
}

impl Stop {
    pub fn failed(detail: String) -> Self {
        Self::Failed(Box::new(Failure { detail, ..Failure::default() }))
    }
}

/// A pass says what was tried.
pub(super) type Verdict = Result<String, Stop>;

impl<'a> Session<'a> {
    pub fn new(lab: &'a Lab) -> Result<Self, Error> {
        Ok(Self { lab, signer: Signer::new(lab.provider, &lab.secret)? })
    }

    pub async fn run(&self, scenario: Scenario) -> Result<Outcome, Error> {
        let verdict = match scenario {
            Scenario::SingleValid => self.single_valid().await,
            Scenario::DuplicateSequential => self.duplicate_sequential().await,
            Scenario::DuplicateConcurrent => self.duplicate_concurrent().await,
            Scenario::OutOfOrder => self.out_of_order().await,
            Scenario::InvalidSignature => self.rejects(&self.lab.event, Signing::WrongSecret).await,
            Scenario::MissingSignature => self.rejects(&self.lab.event, Signing::Missing).await,
            Scenario::StaleTimestamp => self.rejects(&self.lab.event, Signing::TenMinutesAgo).await,
            Scenario::MalformedJson => {
                self.rejects(&super::bodies::cut_short(&self.lab.event), Signing::Valid).await
            }
            Scenario::SequenceConcurrent => self.sequence_concurrent().await,
            Scenario::RawBody => self.raw_body().await,
            Scenario::RetryAfterDisconnect => self.retry_after_disconnect().await,
        };
        match verdict {
            Ok(detail) => Ok(Outcome::new(scenario, Status::Pass, detail)),
            Err(Stop::NotTested(why)) => Ok(Outcome::new(scenario, Status::NotTested, why)),
            Err(Stop::Failed(failure)) => {
                let Failure { detail, states, order } = *failure;
                let (expected, actual) = states.unzip();
                Ok(Outcome {
                    expected,
                    actual,
                    order,
                    ..Outcome::new(scenario, Status::Fail, detail)
                })
            }
            Err(Stop::Broken(error)) => Err(error.at(format!("in {}", scenario.id()))),
        }
    }

    /// The state to expect, if there is one and all that it takes to check it. `name` is its setting.
    pub(super) fn expectation(
        &self,
        name: &str,
        expected: Option<&'a Value>,
        resets: bool,
    ) -> Result<&'a Value, Stop> {
        let expected = expected.filter(|expected| asserts_something(expected));
        let lacks = [
            ("reset", resets && self.lab.reset.is_none()),
            ("observe", self.lab.observe.is_none()),
            (name, expected.is_none()),
        ];
        let lacks: Vec<_> =
            lacks.iter().filter(|(_, lacks)| *lacks).map(|(name, _)| format!("`{name}`")).collect();
        expected
            .filter(|_| lacks.is_empty())
            .ok_or_else(|| Stop::NotTested(format!("it needs {}", lacks.join(" and "))))
    }

    pub(super) fn event(&self, body: &str) -> Event {
        Event { id: Uuid::new_v4(), body: body.to_owned() }
    }

    pub(super) fn delivery(&self, event: &Event, signing: Signing) -> Delivery {
        let mut headers = HeaderMap::new();
        let plain = [
            ("content-type", "application/json".into()),
            ("user-agent", "sendoff-crashlab".into()),
        ];
        for (name, value) in plain.into_iter().chain(self.signer.headers(event, signing)) {
            headers.extend(
                HeaderValue::try_from(value)
                    .map(|value| (http::HeaderName::from_static(name), value)),
            );
        }
        headers.extend(self.lab.headers.clone());
        Delivery { headers, body: event.body.clone() }
    }

    pub(super) async fn send(&self, event: &Event, signing: Signing) -> Answer {
        let mut answers =
            self.lab.target.deliver(vec![self.delivery(event, signing)], self.lab.timeout).await;
        answers.pop().unwrap_or_else(|| Answer::None("it was not sent".into()))
    }

    /// Delivers each, at once or in turn, and then retries those that were turned away. Gives each one's last answer.
    pub(super) async fn send_all(&self, events: &[&Event], at_once: bool) -> Vec<Answer> {
        let mut answers = Vec::new();
        if at_once {
            let deliveries =
                events.iter().map(|event| self.delivery(event, Signing::Valid)).collect();
            answers = self.lab.target.deliver(deliveries, self.lab.timeout).await;
        }
        for event in &events[answers.len()..] {
            answers.push(self.send(event, Signing::Valid).await);
        }
        // Each pass may let through only the event that the others wait for.
        for _ in 0..RETRIES.max(events.len() - 1) {
            for (event, answer) in events.iter().zip(&mut answers) {
                if matches!(answer, Answer::Status(300..)) {
                    *answer = self.send(event, Signing::Valid).await;
                }
            }
        }
        answers
    }

    pub(super) async fn reset(&self) -> Result<(), Stop> {
        self.call("reset", self.lab.reset.as_ref()).await.map(drop)
    }

    /// After the whole settling time: a state that is right early may yet get a second effect.
    pub(super) async fn settled_state(&self) -> Result<Option<Value>, Stop> {
        if self.lab.observe.is_some() && !self.lab.settle.is_zero() {
            sleep(self.lab.settle).await;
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
