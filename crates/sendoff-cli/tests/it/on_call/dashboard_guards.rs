//! Who may reach the dashboard.

use reqwest::Response;
use sendoff_testbed::{Process, free_port};

use super::listening::{Listening, client, get};
use super::running::assert_holds;
use crate::stack::Stack;

pub const TOKEN: &str = "correct-horse-battery-staple";

/// The relay, and its URL on loopback.
pub async fn relay_on(stack: &Stack, host: &str, token: &str, flags: &[&str]) -> (Process, String) {
    let port = free_port().unwrap();
    let mut command = stack.command(&["relay", "--listen", &format!("{host}:{port}")]);
    let relay = Process::spawn(command.args(flags).env("SENDOFF_DASHBOARD_TOKEN", token)).unwrap();
    relay.wait_for_stderr("listening on").await.unwrap();
    (relay, format!("http://127.0.0.1:{port}"))
}

/// A POST if there is a form.
pub async fn request(url: &str, headers: &[(&str, &str)], form: Option<&str>) -> Response {
    let mut request = match form {
        Some(form) => (client().post(url).body(form.to_owned()))
            .header("content-type", "application/x-www-form-urlencoded"),
        None => client().get(url),
    };
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    request.send().await.unwrap()
}

#[tokio::test]
async fn off_loopback_it_is_off_without_a_token_while_health_and_metrics_stay_open() {
    let stack = Stack::start().await;
    let (relay, url) = relay_on(&stack, "0.0.0.0", "", &[]).await;
    for path in ["/", "/search", "/messages/1"] {
        let (status, words) = get(&format!("{url}{path}")).await;
        assert!(status == 404 && words.contains("SENDOFF_DASHBOARD_TOKEN"), "{path}: {words}");
    }
    assert_holds(&relay.stderr(), &["the dashboard is off"]);
    for path in ["/healthz", "/metrics"] {
        assert_eq!(
            request(&format!("{url}{path}"), &[("host", "pod.test")], None).await.status(),
            200
        );
    }

    let mut short = stack.command(&["relay", "--listen", "0"]);
    let mut short = Process::spawn(short.env("SENDOFF_DASHBOARD_TOKEN", "hunter2")).unwrap();
    assert_eq!(short.wait().await.unwrap().code(), Some(2));
    assert!(short.stderr().contains("fewer than 16") && !short.stderr().contains("hunter2"));
}

#[tokio::test]
async fn a_token_that_is_set_is_needed_on_every_address_and_never_logged() {
    let stack = Stack::start().await;
    for host in ["0.0.0.0", "127.0.0.1"] {
        let (relay, url) = relay_on(&stack, host, TOKEN, &["--log-level", "debug"]).await;
        for path in ["/", "/search", "/dead", "/messages/1", "/messages/1/payload"] {
            assert_eq!(get(&format!("{url}{path}")).await.0, 401, "{path}");
        }
        assert_eq!(
            request(&format!("{url}/dead"), &[], Some("change=retry&id=1")).await.status(),
            401
        );
        assert_eq!(get(&format!("{url}/metrics")).await.0, 200);
        let status =
            async |name: &str, value: &str| request(&url, &[(name, value)], None).await.status();
        assert_eq!(status("authorization", &format!("Bearer {TOKEN}")).await, 200);
        assert_eq!(status("authorization", &format!("Bearer {TOKEN}s")).await, 401);

        let login = async |form: &str| request(&format!("{url}/login"), &[], Some(form)).await;
        assert_eq!(login("token=wrong").await.status(), 401);
        let answer = login(&format!("token={TOKEN}&next=//elsewhere.test")).await;
        assert_eq!(answer.headers()["location"], "/");
        let cookie = answer.headers()["set-cookie"].to_str().unwrap();
        assert_holds(cookie, &["HttpOnly", "SameSite=Lax"]);
        let session = cookie.split(';').next().unwrap();
        assert_eq!(status("cookie", &format!("a=b; {session}")).await, 200);
        assert_eq!(status("cookie", &session.replace('=', "=9")).await, 401);
        assert!(!cookie.contains(TOKEN) && !relay.stderr().contains(TOKEN));
    }
}

#[tokio::test]
async fn other_sites_and_foreign_host_names_are_refused() {
    let stack = Stack::with_config("[queues.a]\njob_options = { sizeLimit = 1 }").await;
    stack.send("a", 1..=1, "{}").await;
    let server = Listening::start(&stack, &["--allow-host", "Outbox.test"]).await;
    stack.drained().await;
    for (host, status) in [
        ("other.test", 403),
        ("localhost.other.test", 403),
        ("outbox.test:443", 200),
        ("localhost:1", 200),
        ("[::1]:1", 200),
    ] {
        let answer = request(&server.url, &[("host", host)], None).await;
        assert_eq!(answer.status(), status, "{host}");
        assert_holds(
            answer.headers()["content-security-policy"].to_str().unwrap(),
            &["default-src 'none'"],
        );
    }

    let discard = async |name: &str, value: &str| {
        let form = Some("change=discard&id=1&confirmed=yes");
        request(&format!("{}/dead", server.url), &[(name, value)], form).await.status()
    };
    for origin in ["http://other.test", "null", "http://127.0.0.1:1"] {
        assert_eq!(discard("origin", origin).await, 403, "{origin}");
    }
    for site in ["cross-site", "same-site"] {
        assert_eq!(discard("sec-fetch-site", site).await, 403, "{site}");
    }
    let another_port = [("host", "outbox.test"), ("origin", "http://outbox.test:8888")];
    assert_eq!(
        request(&format!("{}/dead", server.url), &another_port, Some("")).await.status(),
        403
    );
    assert_eq!(stack.count("dead").await, 1);
    assert_eq!(discard("origin", &server.url).await, 303);
    assert_eq!(stack.count("discarded").await, 1);
}
