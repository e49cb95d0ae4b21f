//! `crashlab.toml`

use sendoff_crashlab::{Error, Lab, Scenario, config};

use crate::handler::{Bug, PAID, SECRET, serve};

const BASE: &str =
    "url = 'http://127.0.0.1:1/hook'\nprovider = 'stripe'\nsecret = 'hunter2'\nevent.body = '{}'\n";

fn load(bytes: impl AsRef<[u8]>, allow_remote: bool) -> Result<Lab, Error> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("crashlab.toml"), bytes).unwrap();
    config::load(&folder.path().join("crashlab.toml"), allow_remote)
}

#[test]
fn a_mistake_is_named_and_no_secret_is_shown() {
    for (line, words) in [
        ("expekt = 1", "expekt: unknown key"),
        ("settle = 500", "settle: this is not a duration"),
        ("token = hunter2", "crashlab.toml:5: this is not valid TOML"),
        ("reset = { queue = 'q' }", "exactly one of: url, command, sql"),
        ("observe = { url = 'hunter2' }", "observe.url: this is not an http"),
        ("observe = { sql = 'select', database_url = 'hunter2' }", "not a PostgreSQL URL"),
        ("headers.a = '${SENDOFF_UNSET}'", "SENDOFF_UNSET is unset"),
        ("headers.a = \"hunter2\\r\\nb: c\"", "cannot be sent"),
        ("sequence.events = ['absent.json']", "cannot read"),
        (&"#".repeat(1 << 20), "over 1 MiB"),
    ] {
        let error = load(format!("{BASE}{line}"), false).err().unwrap();
        assert!(
            error.is_misuse
                && error.problem.contains(words)
                && !format!("{error:?}").contains("hunter2"),
            "{error:?}"
        );
    }
}

/// Loading connects to nothing.
#[test]
fn what_is_not_on_loopback_needs_the_flag() {
    for line in [
        "reset.url = 'http://localhost.invalid/reset'",
        "reset.url = 'http://127.0.0.1@shop.invalid/reset'",
        "reset = { sql = 'select', database_url = 'postgres://shop.invalid/shop' }",
        "reset = { sql = 'select', database_url = 'postgres://localhost/shop?host=shop.invalid' }",
        "reset = { sql = 'select', database_url = 'host=localhost hostaddr=192.0.2.1' }",
        "observe = { queue = 'q', redis_url = 'redis://shop.invalid' }",
    ] {
        assert!(
            load(format!("{BASE}{line}"), false).err().unwrap().help.contains("--allow-remote"),
            "{line}"
        );
        assert!(load(format!("{BASE}{line}"), true).is_ok());
    }
    assert!(
        load(BASE.replace("127.0.0.1", "shop.invalid"), false)
            .err()
            .unwrap()
            .problem
            .contains("`url` is not on")
    );
    assert!(load(format!("{BASE}reset.url = 'http://[::1]:1/reset'"), false).is_ok());
}

#[tokio::test]
async fn files_read_the_same_however_they_were_saved() {
    let (url, folder) = (serve(Bug::None).await, tempfile::tempdir().unwrap());
    let text = format!(
        "\nurl = '{url}/hook'\nprovider = 'Standard'\nsecret = '{SECRET}'\nevent = 'paid.json'\n\
         observe.command = 'cat state.json'\nexpect = [1]\n"
    );
    let as_windows = |text: &str| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let saves: [Save; 2] = [&|text| as_windows(text).into(), &|text| {
        as_windows(text).encode_utf16().flat_map(u16::to_le_bytes).collect()
    }];
    for save in saves {
        for (name, bytes) in [
            ("crashlab.toml", save(&text)),
            ("paid.json", save(PAID)),
            ("state.json", b"[1.0]".into()),
        ] {
            std::fs::write(folder.path().join(name), bytes).unwrap();
        }
        let lab = config::load(&folder.path().join("crashlab.toml"), false).unwrap();
        assert_eq!(lab.only([Scenario::SingleValid]).run().await.unwrap().summary.passed, 1);
    }
}

#[tokio::test]
async fn a_broken_reset_ends_the_run_and_blames_no_handler() {
    let url = serve(Bug::None).await;
    let config = format!("{}reset.url = '{url}/nowhere'", BASE.replace("http://127.0.0.1:1", &url));
    let error = load(config, false).unwrap().run().await.unwrap_err();
    assert_eq!(error.problem, "in single-valid: `reset` failed: POST got HTTP 404 Not Found");
}
