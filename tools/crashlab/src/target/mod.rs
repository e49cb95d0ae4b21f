//! The handler under test: at a URL, or a `tower` service in this process.

mod reply;
mod wire;

use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use http::{HeaderMap, Request, Response};
use http_body_util::Full;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;
use tower::{Service, ServiceExt};
use url::Url;

use crate::Error;

pub struct Target(Kind);

enum Kind {
    Url(Url),
    Service(Box<dyn Fn(Delivery) -> BoxFuture<'static, Answer> + Send + Sync>),
}

#[derive(Clone)]
pub(crate) struct Delivery {
    pub headers: HeaderMap,
    pub body: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Answer {
    Status(u16),
    None(String),
}

impl Answer {
    pub fn is(&self, class: u16) -> bool {
        matches!(self, Self::Status(status) if status / 100 == class)
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "HTTP {status}"),
            Self::None(why) => write!(f, "no answer ({why})"),
        }
    }
}

impl Target {
    pub fn url(url: &str) -> Result<Self, Error> {
        crate::state::parse_http_url(url).map(|url| Self(Kind::Url(url)))
    }

    /// Each delivery is a POST to `path`, on a task of its own. One that hangs up is dropped, as hyper would drop it.
    pub fn service<S, B>(path: &str, service: S) -> Self
    where
        S: Service<Request<Full<Bytes>>, Response = Response<B>> + Clone + Send + Sync + 'static,
        S::Future: Send,
        S::Error: fmt::Display,
    {
        let path = path.to_owned();
        Self(Kind::Service(Box::new(move |Delivery { headers, body }| {
            let (service, request) = (service.clone(), Request::post(&path).body(Full::from(body)));
            let call = async move {
                let mut request = request.map_err(|error| error.to_string())?;
                *request.headers_mut() = headers;
                let response = service.oneshot(request).await.map_err(|error| error.to_string())?;
                Ok(response.status().as_u16())
            };
            let ended = |result: Result<Result<u16, String>, _>| match result {
                Ok(answer) => answer.map_or_else(Answer::None, Answer::Status),
                Err(_) => Answer::None("it panicked".into()),
            };
            AbortOnDropHandle::new(tokio::spawn(call)).map(ended).boxed()
        })))
    }

    pub(crate) fn is_local(&self) -> bool {
        match &self.0 {
            Kind::Url(url) => crate::state::is_loopback(url.host_str().unwrap_or_default()),
            Kind::Service(_) => true,
        }
    }

    pub(crate) async fn reach(&self, within: Duration) -> Result<(), Error> {
        let Kind::Url(url) = &self.0 else { return Ok(()) };
        wire::connect(url, within).await.map(drop).map_err(|why| {
            let origin = url.origin().ascii_serialization();
            Error::failure(
                format!("cannot connect to {origin}: {why}"),
                "start your application, or correct `url`",
            )
        })
    }

    /// Releases all of them at the same moment.
    pub(crate) async fn deliver(&self, deliveries: Vec<Delivery>, within: Duration) -> Vec<Answer> {
        let answers: Vec<BoxFuture<Answer>> = match &self.0 {
            Kind::Url(url) => wire::send_together(url, &deliveries, within).await,
            Kind::Service(call) => deliveries.into_iter().map(call).collect(),
        };
        let late = |_| Answer::None(format!("timed out after {within:?}"));
        join_all(
            answers
                .into_iter()
                .map(async |answer| timeout(within, answer).await.unwrap_or_else(late)),
        )
        .await
    }

    /// Sends the whole request, and hangs up `after` that unless the answer has come.
    pub(crate) async fn abandon(&self, delivery: Delivery, after: Duration, within: Duration) {
        let answers = match &self.0 {
            Kind::Url(url) => wire::send_together(url, &[delivery], within).await,
            Kind::Service(call) => vec![call(delivery)],
        };
        if !after.is_zero() {
            let _ = timeout(after, join_all(answers)).await;
        }
    }
}
