//! A handler of Standard Webhooks on a real socket. It is sound but for the one bug that a test plants.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::hmac;
use serde_json::{Value, json};
use tokio::time::sleep;

pub const SECRET: &str = "whsec_c2VjcmV0";
pub const PAID: &str = r#"{"credits":100,"version":1}"#;
pub const REFUND: &str = r#"{"credits":0,"version":2}"#;
const WORK: Duration = Duration::from_millis(20);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Bug {
    None,
    DropsTheWork,
    ForgetsIds,
    ChecksThenRecords,
    LastArrivalWins,
    TrustsAnySignature,
    WorksBeforeVerifying,
    SkipsAnAbsentSignature,
    IgnoresTheTime,
    CrashesOnBadJson,
    ReadsThenWrites,
    VerifiesRewrittenJson,
    RecordsThenWorks,
    /// It answers at once, and forgets ids in the background.
    ForgetsIdsLater,
    Hangs,
}

#[derive(Default)]
struct Books {
    seen: HashSet<String>,
    credits: i64,
    version: i64,
    effects: u32,
}

type Shop = (Bug, Arc<Mutex<Books>>);

/// Serves `/hook`, `/reset` and `/state`, and gives the URL that they are under.
pub async fn serve(bug: Bug) -> String {
    let reset = async |State((_, books)): State<Shop>| *books.lock().unwrap() = Books::default();
    let state = async |State((_, books)): State<Shop>| {
        let books = books.lock().unwrap();
        axum::Json(json!({ "credits": books.credits, "effects": books.effects }))
    };
    let routes = Router::new()
        .route("/hook", post(hook))
        .route("/reset", post(reset))
        .route("/state", get(state));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes.with_state((bug, Arc::default()))).into_future());
    url
}

async fn hook(State((bug, books)): State<Shop>, headers: HeaderMap, body: String) -> StatusCode {
    let parsed = serde_json::from_str::<Value>(&body);
    let signed = match &parsed {
        Ok(event) if bug == Bug::VerifiesRewrittenJson => event.to_string(),
        _ => body,
    };
    if !is_authentic(bug, &headers, &signed) {
        books.lock().unwrap().effects += u32::from(bug == Bug::WorksBeforeVerifying);
        return StatusCode::UNAUTHORIZED;
    }
    let Ok(event) = parsed else {
        return if bug == Bug::CrashesOnBadJson {
            StatusCode::INTERNAL_SERVER_ERROR
        } else {
            StatusCode::BAD_REQUEST
        };
    };
    let id = headers["webhook-id"].to_str().unwrap().to_owned();
    match bug {
        Bug::DropsTheWork => {}
        Bug::Hangs => std::future::pending().await,
        Bug::ForgetsIdsLater => drop(tokio::spawn(async move {
            sleep(15 * WORK).await;
            work(Bug::ForgetsIds, books, id, event).await
        })),
        _ => work(bug, books, id, event).await,
    }
    StatusCode::OK
}

async fn work(bug: Bug, books: Arc<Mutex<Books>>, id: String, event: Value) {
    let (was_new, version_before) = {
        let mut books = books.lock().unwrap();
        (
            if bug == Bug::RecordsThenWorks {
                books.seen.insert(id.clone())
            } else {
                !books.seen.contains(&id)
            },
            books.version,
        )
    };
    // The older event takes longer, so that a lost update always shows.
    sleep(WORK / event["version"].as_u64().unwrap().pow(2) as u32).await;
    let mut books = books.lock().unwrap();
    let is_new = books.seen.insert(id);
    let runs = match bug {
        Bug::ForgetsIds => true,
        Bug::ChecksThenRecords | Bug::RecordsThenWorks => was_new,
        _ => is_new,
    };
    let known = match bug {
        Bug::LastArrivalWins => 0,
        Bug::ReadsThenWrites => version_before,
        _ => books.version,
    };
    books.effects += u32::from(runs);
    if runs && event["version"].as_i64().unwrap() > known {
        (books.credits, books.version) =
            (event["credits"].as_i64().unwrap(), event["version"].as_i64().unwrap());
    }
}

fn is_authentic(bug: Bug, headers: &HeaderMap, body: &str) -> bool {
    let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap());
    let Some(signature) = header("webhook-signature") else {
        return bug == Bug::SkipsAnAbsentSignature;
    };
    let (id, time) = (header("webhook-id").unwrap(), header("webhook-timestamp").unwrap());
    let tag = hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA256, b"secret"),
        format!("{id}.{time}.{body}").as_bytes(),
    );
    let age = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap()
        .as_secs()
        .abs_diff(time.parse().unwrap());
    (bug == Bug::TrustsAnySignature || signature == format!("v1,{}", STANDARD.encode(tag)))
        && (bug == Bug::IgnoresTheTime || age < 300)
}
