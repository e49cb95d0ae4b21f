use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use crate::credentials::PLANTED;
use crate::machine::{Machine, column, dummy, fingerprint};

const OUTPUTS: [&[&str]; 3] = [&["--harden"], &["--harden", "--json"], &["--harden", "--runbook"]];

#[test]
fn no_output_holds_any_part_of_a_secret_even_from_a_broken_file() {
    let damages: [fn(String) -> String; 4] = [
        |text| text,
        |text| format!("{{[\"{text}"),
        |text| text.replace(['=', ':'], " "),
        |text| format!("{text}\n\t]: [{text}"),
    ];
    for damage in damages {
        let (mut machine, secret) = (Machine::new(), dummy(""));
        for (_, file, prefix, text) in PLANTED {
            machine.write(file, damage(text.replace('§', &format!("{prefix}{secret}"))));
        }
        machine.write(
            "app/.npmrc",
            format!("//me:{secret}@r.test/{secret}/:_authToken=other\n{secret}:_password=other"),
        );
        machine.variables =
            vec![("A_TOKEN".into(), secret.clone()), ("KUBECONFIG".into(), secret.repeat(4))];
        for output in OUTPUTS.map(|arguments| machine.text(arguments)) {
            assert!(
                (0..secret.len() - 8).all(|at| !output.contains(&secret[at..at + 8])),
                "{output}"
            );
        }
    }
}

#[test]
fn a_password_that_a_person_may_have_chosen_has_no_fingerprint() {
    let (mut machine, password) =
        (Machine::new(), format!("correct-horse-battery-staple-{}", rand::random::<u8>()));
    for (file, text) in [
        ("~/.netrc", "machine a.test login me password §"),
        ("~/.git-credentials", "https://me:§@a.test"),
        ("~/.pypirc", "[a]\npassword = §"),
        ("~/.docker/config.json", r#"{"auths": {"a.test": {"auth": "§"}}}"#),
        ("app/.env", "DB_PASSWORD=§\nDATABASE_URL=postgres://me:§@db.test/a\nJWT_SECRET=§"),
    ] {
        machine.write(file, text.replace('§', &password));
    }
    machine.variables.push(("PGPASSWORD".into(), password.clone()));
    assert_eq!(column(&machine.json(&[]), "findings", "fingerprint"), ["-"; 8]);
    assert!(
        !machine.text(&[]).contains(&fingerprint(&password))
            && !machine.text(&[]).contains("horse")
    );
}

#[test]
fn what_cannot_be_read_is_listed_and_the_scan_goes_on() {
    let machine = Machine::new();
    assert!(
        Command::new("mkfifo")
            .args([machine.path("~/.npmrc"), machine.path("~/.ssh/pipe")])
            .status()
            .unwrap()
            .success()
    );
    symlink(".netrc", machine.path("~/.netrc")).unwrap();
    symlink(".", machine.path("app/again")).unwrap();
    std::fs::File::create(machine.path("app/yarn.lock")).unwrap().set_len(1 << 30).unwrap();
    let laughs: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    machine
        .write("~/.kube/config", format!("a0: &a0 ha\n{laughs}"))
        .write("~/.fly/config.yml", "[".repeat(100_000));
    machine
        .write("~/.docker/config.json", "[".repeat(100_000))
        .write("~/.cargo/credentials", format!("a={}", "[".repeat(100_000)));
    machine.write("app/\x1b[2J`\n/.env", format!("no setting\nA_SECRET={}", dummy("")));

    let report = machine.json(&[]);
    assert_eq!(column(&report, "findings", "category"), ["dotenv"]);
    assert_eq!(column(&report, "not_checked", "reason").len(), 9, "{report}");
    assert!(OUTPUTS.iter().all(|arguments| !machine.text(arguments).contains('\x1b')));
}

/// By the kernel's own record of what happens to each file.
#[cfg(target_os = "linux")]
#[test]
fn it_changes_nothing_and_opens_no_browser_store_keyring_or_wallet() {
    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

    let machine = Machine::new();
    let stores = [
        "~/.mozilla/firefox",
        "~/.config/google-chrome/Default",
        "~/.local/share/keyrings",
        "~/Library/Keychains",
        "~/.electrum",
    ];
    for (number, store) in stores.iter().enumerate() {
        machine.write(&format!("{store}/.env"), format!("A_SECRET={}", dummy("")));
        symlink(
            machine.path(&format!("{store}/.env")),
            machine.path(&format!("app/.env.{number}")),
        )
        .unwrap();
    }
    machine.write("~/.npmrc", format!("_authToken={}", dummy("")));
    let events = inotify::init(CreateFlags::NONBLOCK).unwrap();
    let watch = |folder: &str| {
        inotify::add_watch(&events, machine.path(folder), WatchFlags::ALL_EVENTS).unwrap()
    };
    let (closed, _open) = (stores.map(watch), ["home", "app"].map(watch));

    let report = machine.json(&["--harden", "--project", "..", "--project", "../home/.electrum"]);
    assert_eq!(column(&report, "findings", "category"), ["registry"]);
    let (mut buffer, mut seen) = ([std::mem::MaybeUninit::uninit(); 4096], 0);
    let mut reader = inotify::Reader::new(&events, &mut buffer);
    while let Ok(event) = reader.next() {
        let reading =
            ReadFlags::OPEN | ReadFlags::ACCESS | ReadFlags::CLOSE_NOWRITE | ReadFlags::ISDIR;
        assert!(reading.contains(event.events()) && !closed.contains(&event.wd()), "{event:?}");
        seen += 1;
    }
    assert!(seen > 0);
}

/// A binary can call only what it imports.
#[cfg(target_os = "linux")]
#[test]
fn it_imports_nothing_that_connects_or_starts_a_program() {
    let listing = Command::new("nm")
        .args(["--dynamic", "--undefined-only", env!("CARGO_BIN_EXE_sendoff-exposure")])
        .output()
        .unwrap();
    let listing = String::from_utf8(listing.stdout).unwrap();
    let imports: Vec<_> = listing
        .lines()
        .filter_map(|line| line.split_whitespace().last()?.split('@').next())
        .collect();
    assert!(imports.contains(&"read"), "{listing}");
    for name in [
        "socket",
        "connect",
        "getaddrinfo",
        "fork",
        "execve",
        "execvp",
        "posix_spawn",
        "posix_spawnp",
        "system",
        "popen",
    ] {
        assert!(!imports.contains(&name), "it imports {name}");
    }
}

#[test]
fn it_has_no_network_library_and_nothing_depends_on_it() {
    let lock =
        std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../Cargo.lock"))
            .unwrap();
    let lock: toml::Table = lock.parse().unwrap();
    let packages = lock["package"].as_array().unwrap();
    let needs = |package: &toml::Value| -> Vec<String> {
        let names =
            package.get("dependencies").and_then(|names| names.as_array()).into_iter().flatten();
        names.map(|name| name.as_str().unwrap().split(' ').next().unwrap().to_owned()).collect()
    };
    assert!(!packages.iter().flat_map(needs).any(|name| name == "sendoff-exposure"));

    let (mut reached, mut pending) = (Vec::new(), vec!["sendoff-exposure".to_owned()]);
    while let Some(name) = pending.pop() {
        if !reached.contains(&name) {
            pending.extend(
                packages
                    .iter()
                    .filter(|package| package["name"].as_str() == Some(&name))
                    .flat_map(needs),
            );
            reached.push(name);
        }
    }
    for library in [
        "tokio",
        "mio",
        "socket2",
        "hyper",
        "reqwest",
        "ureq",
        "curl",
        "rustls",
        "openssl-sys",
        "sendoff",
    ] {
        assert!(
            reached.len() > 10 && !reached.iter().any(|name| name == library),
            "it depends on {library}"
        );
    }
}
