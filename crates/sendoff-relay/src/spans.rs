//! A span for each try at delivering a message whose sender's trace is sampled.

use std::sync::OnceLock;

use opentelemetry::global::{BoxedSpan, BoxedTracer};
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{Span, SpanKind, Status, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue};

use crate::keyed::Verdict;
use crate::message::{Message, Outcome, QueueName};

/// One for the process, as the log is.
static RECORDER: OnceLock<Recorder> = OnceLock::new();

struct Recorder {
    tracer: BoxedTracer,
    propagator: Box<dyn TextMapPropagator + Send + Sync>,
}

/// Until this is called, no span is made and no header is parsed for one. Only the first call counts.
pub fn record(tracer: BoxedTracer, propagator: impl TextMapPropagator + Send + Sync + 'static) {
    RECORDER.get_or_init(|| Recorder { tracer, propagator: Box::new(propagator) });
}

impl Recorder {
    fn start(&self, queue: &QueueName, message: &Message) -> Option<BoxedSpan> {
        let parent = self.propagator.extract_with_context(&Context::new(), &message.trace()?);
        if !parent.span().span_context().is_sampled() {
            return None;
        }
        let span = self.tracer.span_builder(format!("deliver {}", queue.as_str()));
        let span = span.with_kind(SpanKind::Producer).with_attributes([
            KeyValue::new("messaging.system", "sendoff"),
            KeyValue::new("messaging.destination.name", queue.as_str().to_owned()),
            KeyValue::new("messaging.message.id", message.id.to_string()),
            KeyValue::new("sendoff.topic", message.topic.clone()),
        ]);
        Some(span.start_with_context(&self.tracer, &parent))
    }
}

/// How a try ended. It leaves out the reason, in which a destination may quote the payload.
#[derive(Clone, Copy)]
pub(crate) enum Ending {
    Delivered,
    Deduplicated,
    Paused,
    Refused,
    Failed,
}

impl From<&Outcome> for Ending {
    fn from(outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Accepted | Outcome::Replaced(_) | Outcome::Renamed(_) => Self::Delivered,
            Outcome::Deduplicated(_) => Self::Deduplicated,
            Outcome::Refused(_) => Self::Refused,
        }
    }
}

impl From<&Verdict> for Ending {
    fn from(verdict: &Verdict) -> Self {
        match verdict {
            Verdict::Accepted => Self::Delivered,
            Verdict::Deduplicated(_) => Self::Deduplicated,
            Verdict::Refused(_) => Self::Refused,
            Verdict::Failed { .. } | Verdict::Later(_) | Verdict::Unavailable { .. } => {
                Self::Failed
            }
        }
    }
}

/// The open spans of one batch, each with its message's place. Dropped without an answer, they end as failed.
pub(crate) struct Spans(Vec<(usize, BoxedSpan)>);

impl Spans {
    pub fn start<'a>(queue: &QueueName, batch: impl IntoIterator<Item = &'a Message>) -> Self {
        let Some(recorder) = RECORDER.get() else { return Self(Vec::new()) };
        let start = |(place, message)| Some((place, recorder.start(queue, message)?));
        Self(batch.into_iter().enumerate().filter_map(start).collect())
    }

    /// `answers` has one for each message of the batch.
    pub fn answered<'a, A>(mut self, answers: &'a [A])
    where
        &'a A: Into<Ending>,
    {
        self.end(|place| answers.get(place).map_or(Ending::Failed, Into::into));
    }

    pub fn paused(mut self) {
        self.end(|_| Ending::Paused);
    }

    fn end(&mut self, ending: impl Fn(usize) -> Ending) {
        for (place, mut span) in self.0.drain(..) {
            let (outcome, is_error) = match ending(place) {
                Ending::Delivered => ("delivered", false),
                Ending::Deduplicated => ("deduplicated", false),
                Ending::Paused => ("paused", false),
                Ending::Refused => ("refused", true),
                Ending::Failed => ("failed", true),
            };
            span.set_attribute(KeyValue::new("sendoff.outcome", outcome));
            if is_error {
                span.set_status(Status::error(outcome));
            }
            span.end();
        }
    }
}

impl Drop for Spans {
    fn drop(&mut self) {
        self.end(|_| Ending::Failed);
    }
}
