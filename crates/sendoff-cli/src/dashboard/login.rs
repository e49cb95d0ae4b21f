//! Asking for the token: as a bearer header, or in a form that gives a cookie.

use axum::Form;
use axum::extract::{Request, State};
use axum::http::header::{SET_COOKIE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;
use serde::Deserialize;

use super::guard::header;
use super::token::{SESSION, Token};
use super::{Shared, layout};

const COOKIE: &str = "sendoff_session=";

#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Login {
    token: String,
    next: String,
}

pub async fn require(State(dashboard): Shared, request: Request, next: Next) -> Response {
    match &dashboard.settings.token {
        Some(token) if !admits(token, request.headers()) => {
            form(request.uri().path_and_query().map_or("/", |path| path.as_str()), false)
        }
        _ => next.run(request).await,
    }
}

fn admits(token: &Token, headers: &HeaderMap) -> bool {
    let bearer = header(headers, "authorization").and_then(|value| value.split_once(' '));
    let lines = headers.get_all("cookie").into_iter();
    let has_session = lines.map(|line| String::from_utf8_lossy(line.as_bytes())).any(|line| {
        let mut sessions = line.split(';').filter_map(|cookie| cookie.trim().strip_prefix(COOKIE));
        sessions.any(|session| token.signed(session))
    });
    has_session
        || bearer
            .is_some_and(|(kind, given)| kind.eq_ignore_ascii_case("bearer") && token.is(given))
}

pub async fn enter(
    State(dashboard): Shared,
    headers: HeaderMap,
    Form(login): Form<Login>,
) -> Response {
    let is_local = login.next.starts_with('/')
        && !login.next.starts_with("//")
        && login.next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    let next = if is_local { &login.next } else { "/" };
    match &dashboard.settings.token {
        None => Redirect::to(next).into_response(),
        Some(token) if token.is(&login.token) => {
            with_cookie(&token.new_session(), SESSION.as_secs(), &headers, next)
        }
        Some(_) => form(next, true),
    }
}

pub async fn leave(headers: HeaderMap) -> Response {
    with_cookie("", 0, &headers, "/")
}

/// `Lax`, so that a link in an alert opens its page.
fn with_cookie(value: &str, seconds: u64, headers: &HeaderMap, next: &str) -> Response {
    let is_https = header(headers, "origin").is_some_and(|origin| origin.starts_with("https:"));
    let secure = if is_https { "; Secure" } else { "" };
    let cookie =
        format!("{COOKIE}{value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    ([(SET_COOKIE, cookie)], Redirect::to(next)).into_response()
}

fn form(next: &str, refused: bool) -> Response {
    let body = html! {
        form.card.login method="post" action="/login" {
            h1 { "Sign in" }
            @if refused { p.notice.bad role="alert" { "That is not the token." } }
            input type="hidden" name="next" value=(next);
            label {
                "Token"
                input type="password" name="token" autocomplete="current-password" required autofocus;
            }
            p.quiet { "It is the relay's " code { "SENDOFF_DASHBOARD_TOKEN" } "." }
            button.primary { "Sign in" }
        }
    };
    let page = layout::document("Sign in", html! {}, body);
    (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], page).into_response()
}
