//! What the command does before it reaches a server.

use std::process::Stdio;

use super::terminal::{Terminal, dead_url};

#[tokio::test]
async fn help_names_the_variables_and_not_their_values() {
    let mut terminal = Terminal::new();
    terminal.export("DATABASE_URL", dead_url("postgres")).export("REDIS_URL", dead_url("redis"));
    let help = terminal.sendoff(&["relay", "--help"]).await;
    assert_eq!(help.code, 0);
    assert!(help.stdout.contains("DATABASE_URL") && help.stdout.contains("REDIS_URL"), "{help:?}");
    assert!(!help.stdout.contains("hunter2"), "{help:?}");
    let version = concat!("sendoff ", env!("CARGO_PKG_VERSION"));
    terminal.sendoff(&["--version"]).await.assert_prints(0, version);
}

#[tokio::test]
async fn wrong_use_exits_2_and_says_what_to_do() {
    let url = &dead_url("postgres");
    let cases: &[(&[&str], &str)] = &[
        (&[], "Usage:"),
        (&["migrat"], "migrate"),
        (&["migrate"], "help: set DATABASE_URL"),
        (&["migrate", "--print", "--check"], "cannot be used with"),
        (&["migrate", url], "goes after --database-url"),
        (&[url], "goes after --database-url"),
        (&["migrate", "--log-level", url], "possible values"),
        (&["migrate", "--database-url", ""], "--database-url: the PostgreSQL URL is empty"),
        (&["migrate", "--database-url", &dead_url("mysql")], "not a PostgreSQL URL"),
        (&["migrate", "--config", "absent\x1b[2J.toml"], "cannot read the config file absent"),
        (&["migrate", "--config", "."], "cannot read the config file"),
        (&["migrate", "--config", url], "cannot read the config file"),
        (&["relay", "--database-url", url], "help: set REDIS_URL"),
        (&["relay", "--database-url", url, "--redis-url", url], "--redis-url: "),
        (&["relay", "--only", ""], "--only: a queue pattern is empty"),
        (&["relay", "--table", "outbox"], "--queue <NAME>"),
        (&["relay", "--table", "outbox", "--queue", "a:b"], "--queue: a queue name cannot"),
    ];
    for (arguments, words) in cases {
        Terminal::new().sendoff(arguments).await.assert_fails(2, words);
    }
    let outcome = Terminal::new().export("SENDOFF_LOG", "loud").sendoff(&["migrate"]).await;
    outcome.assert_fails(2, "SENDOFF_LOG: unknown log level");
}

#[tokio::test]
async fn an_error_is_two_plain_lines_with_the_place_and_the_fix() {
    let terminal = Terminal::new();
    terminal
        .write("sendoff.toml", format!("redis_url = '{}'\nrelay.leese = '6s'", dead_url("redis")));
    assert_eq!(
        terminal.sendoff(&["relay"]).await.stderr,
        "error: sendoff.toml:2:15: relay.leese: unknown key\n help: did you mean `lease`?\n"
    );
}

#[tokio::test]
async fn the_config_flag_beats_its_variable_which_beats_the_default_file() {
    let mut terminal = Terminal::new();
    for name in ["sendoff.toml", "variable.toml", "flag.toml"] {
        terminal.write(name, "oops = 1");
    }
    terminal.export("SENDOFF_CONFIG", "").export("SENDOFF_LOG", "");
    terminal.sendoff(&["migrate"]).await.assert_fails(2, "sendoff.toml:1");
    terminal.export("SENDOFF_CONFIG", "variable.toml");
    terminal.sendoff(&["migrate"]).await.assert_fails(2, "variable.toml:1");
    terminal.sendoff(&["--config", "flag.toml", "migrate"]).await.assert_fails(2, "flag.toml:1");
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let run = |arguments: &[&str]| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let terminal = Terminal::new();
        let mut command = terminal.command(arguments);
        command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer);
        command.status().unwrap().code()
    };
    assert_eq!(run(&["migrate", "--print"]), Some(0));
    assert_eq!(run(&["--help"]), Some(0));
    assert_eq!(run(&["migrate"]), Some(2));
}
