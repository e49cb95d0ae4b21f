//! The dashboard in headless Chromium. The steps are in the script beside this file.

use sendoff_testbed::{node, programs};

use super::dashboard_guards::{TOKEN, relay_on};
use crate::stack::{BRISK, Stack};

#[tokio::test]
async fn it_works_in_a_browser_by_keyboard_on_a_phone_and_without_script() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/on_call/dashboard_browser.mjs");
    let (chromium, mut command) = (programs::chromium().unwrap(), node(script).unwrap());

    let mut stack = Stack::with_config(BRISK).await;
    let markup = "<img src=x onerror=alert(1)>";
    stack
        .sql(&format!(
            "select sendoff.send('{markup}', '{markup}', '\"</code>{markup}\"'::text, '{markup}')"
        ))
        .await;
    stack.send("emails", 2..=4, "{}").await;
    stack
        .sql(&format!(
            "update sendoff.messages set state = 'dead', last_error = '{markup}' where id in (2, 3)"
        ))
        .await;
    let (_relay, url) = relay_on(&stack, "127.0.0.1", TOKEN, &["--only", "emails"]).await;
    stack.until("select state = 'delivered' from sendoff.messages where id = 4").await;
    stack.redis.kill().await.unwrap();
    stack.redis.restart().await.unwrap();
    stack.until("exists (select from sendoff.recoveries)").await;

    command.arg(chromium.path()).args([&url, TOKEN, &stack.postgres.url(), markup]);
    let output = tokio::process::Command::from(command).kill_on_drop(true).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    stack.until("select state = 'delivered' from sendoff.messages where id = 2").await;
    assert_eq!(stack.waiting("emails").await, [4, 2]);
    assert_eq!(stack.count("discarded").await, 1);
}
