//! Two handlers of the starter's events that both answer 200 to a valid one. Only one of them is right.

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use futures_util::FutureExt;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use ring::hmac;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::config::STARTER;
use crate::{Error, Lab, Provider, Report, Target};

const SECRET: &str = "whsec_demo";
/// A call to a database.
const WORK: Duration = Duration::from_millis(10);

#[derive(Debug, Serialize)]
pub struct Demo {
    pub broken: Report,
    pub fixed: Report,
}

#[derive(Default)]
struct Books {
    handled: HashSet<String>,
    credits: i64,
    as_of: i64,
}

type Store = Arc<Mutex<Books>>;

pub async fn run() -> Result<Demo, Error> {
    Ok(Demo { broken: lab(broken).run().await?, fixed: lab(fixed).run().await? })
}

/// It checks for a repeat and records it apart from the work, and trusts the order of arrival.
async fn broken(store: Store, signed_at: Option<u64>, body: Bytes) -> u16 {
    let Some(_) = signed_at else { return 400 };
    let Ok(event) = serde_json::from_slice::<Value>(&body) else { return 500 };
    if !store.lock().await.handled.contains(&event["id"].to_string()) {
        tokio::time::sleep(WORK).await;
        let mut books = store.lock().await;
        books.credits = if event["type"] == "charge.refunded" { 0 } else { books.credits + 100 };
        books.handled.insert(event["id"].to_string());
    }
    200
}

/// The lock stands for a transaction that claims the event, and an older event does not undo a newer one.
async fn fixed(store: Store, signed_at: Option<u64>, body: Bytes) -> u16 {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let Some(_) = signed_at.filter(|time| time.abs_diff(now) <= 300) else { return 400 };
    let Ok(event) = serde_json::from_slice::<Value>(&body) else { return 400 };
    let number = |pointer| event.pointer(pointer).and_then(Value::as_i64).unwrap_or(0);
    let mut books = store.lock().await;
    tokio::time::sleep(WORK).await;
    if books.handled.insert(event["id"].to_string()) && number("/created") > books.as_of {
        books.credits = number("/data/object/amount") - number("/data/object/amount_refunded");
        books.as_of = number("/created");
    }
    200
}

fn lab<F: Future<Output = u16> + Send + 'static>(
    handler: fn(Store, Option<u64>, Bytes) -> F,
) -> Lab {
    let served = Store::default();
    let (cleared, watched) = (served.clone(), served.clone());
    let service = tower::service_fn(move |request: Request<Full<Bytes>>| {
        let store = served.clone();
        async move {
            let (head, body) = request.into_parts();
            let body = body.collect().await?.to_bytes();
            let signature =
                head.headers.get("stripe-signature").and_then(|value| value.to_str().ok());
            let mut response = Response::new(());
            let status =
                handler(store, signature.and_then(|signature| verify(signature, &body)), body)
                    .await;
            *response.status_mut() = status.try_into().unwrap_or_default();
            Ok::<_, Infallible>(response)
        }
    });
    let [_, paid, refund] = STARTER;
    Lab::new(Target::service("/hook", service), Provider::Stripe, SECRET, paid.1)
        .reset(move || {
            cleared.clone().lock_owned().map(|mut books| {
                *books = Books::default();
                Ok(())
            })
        })
        .observe(move || {
            watched.clone().lock_owned().map(|books| Ok(json!({ "credits": books.credits })))
        })
        .expect(json!({ "credits": 100 }))
        .sequence([paid, refund], json!({ "credits": 0 }))
}

/// The time that was signed, if the signature is good.
fn verify(signature: &str, body: &[u8]) -> Option<u64> {
    let (time, hex) = signature.strip_prefix("t=")?.split_once(",v1=")?;
    let tag: Option<Vec<u8>> = (0..hex.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok())
        .collect();
    let key = hmac::Key::new(hmac::HMAC_SHA256, SECRET.as_bytes());
    hmac::verify(&key, &[time.as_bytes(), b".", body].concat(), &tag?).ok()?;
    time.parse().ok()
}

impl std::fmt::Display for Demo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(
            f,
            "Two handlers of Stripe's events. Both answer 200 to a valid one.\n\n{:22}  broken  fixed",
            ""
        )?;
        for (broken, fixed) in self.broken.scenarios.iter().zip(&self.fixed.scenarios) {
            writeln!(
                f,
                "{:22}  {:6}  {}",
                broken.id.id(),
                broken.status.label(),
                fixed.status.label()
            )?;
        }
        let failures =
            self.broken.scenarios.iter().filter(|outcome| outcome.status == crate::Status::Fail);
        let failures =
            Report { scenarios: failures.cloned().collect(), summary: self.broken.summary };
        write!(f, "\nWhat is wrong with the broken one:\n\n{failures}")
    }
}
