use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::machine::{Machine, column, dummy, fingerprint};

/// The category, the file, how its secret begins, and its text with `§` for the secret.
pub const PLANTED: &[(&str, &str, &str, &str)] = &[
    (
        "registry",
        "~/.npmrc",
        "npm_",
        "; old\n# //r.test/:_authToken=gone\n//r.test/:_authToken = § ; mine\n",
    ),
    ("registry", "app/.yarnrc.yml", "", "npmScopes:\n  shop:\n    npmAuthToken: \"§\"\n"),
    (
        "registry",
        "~/.pypirc",
        "pypi-",
        "[distutils]\nindex-servers =\n    a\n\n[a]\n  # mine\nusername = __token__\npassword = §\n",
    ),
    ("registry", "~/.gem/credentials", "rubygems_", "---\n:rubygems_api_key: §\n"),
    ("registry", "~/.cargo/credentials.toml", "", "[registry]\ntoken = \"§\" # mine\n"),
    ("registry", "~/.config/composer/auth.json", "", r#"{"bearer": {"r.test": "§"}}"#),
    ("github", "~/.config/gh/hosts.yml", "gho_", "git.test:\n    user: me\n    oauth_token: §\n"),
    ("github", "~/.git-credentials", "ghp_", "https://me:§@git.test\n"),
    (
        "github",
        "~/.netrc",
        "ghp_",
        "# password gone\nmachine git.test\n  login password\n  password §\n",
    ),
    (
        "cloud",
        "~/.aws/credentials",
        "",
        "[default]\naws_access_key_id = ID\nAWS_SECRET_ACCESS_KEY=§\n",
    ),
    (
        "cloud",
        "~/.aws/sso/cache/a.json",
        "",
        r#"{"accessToken": "§", "startUrl": "https://sso.test"}"#,
    ),
    (
        "cloud",
        "~/.config/gcloud/legacy_credentials/me/adc.json",
        "",
        r#"{"client_secret": "shared", "refresh_token": "§"}"#,
    ),
    (
        "cloud",
        "~/.azure/msal_token_cache.json",
        "",
        r#"{"RefreshToken": {"a": {"secret": "§", "realm": "b"}}}"#,
    ),
    ("cloud", "~/.terraformrc", "", "credentials \"t.test\" { token = \"§\"\n}\n"),
    ("cloud", "~/.pulumi/credentials.json", "pul-", r#"{"accessTokens": {"https://p.test": "§"}}"#),
    ("kubernetes", "~/.kube/config", "", "users:\n- name: me\n  user:\n    token: §\n"),
    (
        "kubernetes",
        "~/.docker/config.json",
        "",
        r#"{"auths": {"r.test": {"identitytoken": "§"}, "s.test": {}}}"#,
    ),
    ("paas", "~/.railway/config.json", "", r#"{"user": {"token": "§"}}"#),
    (
        "paas",
        "~/Library/Application Support/com.vercel.cli/auth.json",
        "",
        r#"{"// Note": "", "token": "§"}"#,
    ),
    ("paas", "~/.fly/config.yml", "", "access_token: §\n"),
    ("paas", "~/.render/cli.yaml", "", "api:\n  key: §\n"),
    ("paas", "~/_netrc", "", "machine api.heroku.com login me password §"),
    ("paas", "~/.config/netlify/config.json", "", r#"{"users": {"a": {"auth": {"token": "§"}}}}"#),
    (
        "ai",
        "~/.cursor/mcp.json",
        "",
        "// mine\n{\"mcpServers\": {\"a\": {\"args\": [\"--api-key\", \"§\", \"--port\", \"1\",]}}}",
    ),
    (
        "ai",
        "~/.claude.json",
        "sk-",
        r#"{"cacheToken": "a1", "mcpServers": {"a": {"headers": {"Authorization": "Bearer §"}}}}"#,
    ),
    ("ai", "~/.codex/config.toml", "", "[mcp_servers.a.env]\nSHOP_API_KEY = '§'\n"),
    ("registry", "~/.config/pnpm/auth.ini", "", "//r.test/:_authToken=§\n"),
    (
        "registry",
        "~/.config/pnpm/config.yaml",
        "",
        "_auth: {'https://r.test': {'@': {authToken: §}}}",
    ),
    ("registry", "~/.yarnrc", "", "\"//r.test/:_authToken\" \"§\"\n"),
    ("registry", "~/.bunfig.toml", "", "[install.registry]\ntoken = '§'\n"),
    ("registry", "~/.cargo/config.toml", "", "[registry]\ntoken = '§'\n"),
    ("registry", "app/auth.json", "", r#"{"gitlab-token": {"g.test": {"token": "§"}}}"#),
    ("github", "~/.config/git/credentials", "", "https://§:@git.test\n"),
    ("cloud", "~/.aws/config", "", "[profile a]\naws_session_token = § # mine\n"),
    ("cloud", "~/.aws/login/cache/a.json", "", r#"{"accessToken": {"secretAccessKey": "§"}}"#),
    ("kubernetes", "~/.kube/a.yaml", "", "exec: {env: [{name: A_TOKEN, value: §}]}"),
    ("kubernetes", "~/.kube/b.yml", "", "exec: {args: [--oidc-client-secret=§]}"),
    ("ai", "app/.mcp.json", "", r#"{"args": ["--header", "Authorization:Bearer §"]}"#),
    (
        "ai",
        "app/.claude/settings.local.json",
        "sk-",
        r#"{"allow": ["Bash(curl -H 'a: §' a.test)"]}"#,
    ),
    ("dotenv", "app/.env-prod", "", "A_TOKEN: §\n"),
    ("dotenv", "app/.envrc", "", "export\tA_TOKEN=§\n"),
    (
        "dotenv",
        "app/api/.env.local",
        "",
        "# A_TOKEN=gone\nPORT=1\nNOTE=\"two\nlines\"\nexport JWT_SECRET='§' # mine\n",
    ),
];

#[test]
fn each_tools_secret_is_found_however_its_file_was_saved() {
    let windows = |text: &str| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let saves: [Save; 3] = [&|text| text.into(), &|text| windows(text).into(), &|text| {
        windows(text).encode_utf16().flat_map(u16::to_le_bytes).collect()
    }];
    for (category, file, prefix, text) in PLANTED {
        for save in saves {
            let (machine, secret) = (Machine::new(), dummy(prefix));
            let report = machine.write(file, save(&text.replace('§', &secret))).json(&[]);
            assert_eq!(column(&report, "findings", "category"), [*category], "{file}: {report}");
            assert_eq!(
                column(&report, "findings", "fingerprint"),
                [fingerprint(&secret)],
                "{file}"
            );
            assert!(column(&report, "not_checked", "path").is_empty(), "{file}: {report}");
        }
    }
}

#[test]
fn only_an_ssh_key_that_works_by_itself_is_a_finding() {
    let pem = |kind: &str, body: &str| {
        format!("-----BEGIN {kind} PRIVATE KEY-----\n{body}\n-----END {kind} PRIVATE KEY-----\n")
    };
    let openssh = |cipher: &str, derivation: &str, kind: &str| {
        let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_be_bytes(), bytes].concat();
        let public = [sized(kind.as_bytes()), sized(dummy("").as_bytes())].concat();
        let parts = [
            b"openssh-key-v1\0".into(),
            sized(cipher.as_bytes()),
            sized(derivation.as_bytes()),
            sized(b""),
            vec![0, 0, 0, 1],
            sized(&public),
        ];
        pem("OPENSSH", &STANDARD.encode(parts.concat()))
    };
    let machine = Machine::new();
    machine
        .write("~/.ssh/bare", openssh("none", "none", "ssh-ed25519"))
        .write("~/.ssh/old/bare.pem", pem("RSA", &dummy("")));
    machine.write("~/.ssh/locked", openssh("aes256-ctr", "bcrypt", "ssh-ed25519"));
    machine.write("~/.ssh/hardware", openssh("none", "none", "sk-ssh-ed25519"));
    machine
        .write("~/.ssh/locked.pem", pem("RSA", "Proc-Type: 4,ENCRYPTED"))
        .write("~/.ssh/config", "Host a");
    let report = machine.json(&[]);
    let names = column(&report, "findings", "path")
        .into_iter()
        .map(|path| path.rsplit('/').next().unwrap());
    assert_eq!(names.collect::<Vec<_>>(), ["bare", "bare.pem"]);
}
