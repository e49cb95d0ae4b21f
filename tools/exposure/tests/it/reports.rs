use crate::credentials::PLANTED;
use crate::machine::{Machine, column, dummy};

#[test]
fn findings_come_by_severity_and_then_in_the_order_of_rotation() {
    let mut machine = Machine::new();
    for (_, file, prefix, text) in PLANTED.iter().rev() {
        machine.write(file, text.replace('§', &dummy(prefix)));
    }
    machine
        .write("~/.local/bin/gh-token-monitor.sh", "")
        .write("~/.ssh/a", "-----BEGIN EC PRIVATE KEY-----");
    machine.variables.push(("CI_TOKEN".into(), dummy("")));
    let report = machine.json(&[]);
    let order = [
        "persistence",
        "registry",
        "github",
        "cloud",
        "kubernetes",
        "paas",
        "env",
        "ai",
        "ssh",
        "dotenv",
    ];
    let mut categories = column(&report, "findings", "category");
    categories.dedup();
    assert_eq!(
        (categories, column(&report, "rotation", "category")),
        (order.to_vec(), order.to_vec())
    );
    assert_eq!(machine.text(&["--runbook"]).matches("- [ ] Check: ").count(), 10);
}

#[test]
fn the_runbook_starts_safely_and_has_only_what_was_found() {
    let machine = Machine::new();
    machine.write("~/.npmrc", format!("_authToken={}", dummy("npm_")));
    machine.write("~/.aws/credentials", format!("[a]\naws_secret_access_key={}", dummy("")));
    let runbook = machine.text(&["--runbook"]);
    let parts = [
        "Disconnect",
        "Remove persistence",
        "deletes the home folder",
        "clean machine",
        "`registry`",
        "can take an hour",
        "versions you did not publish",
        "`cloud`",
        "new access key before deleting",
        "Redeploy",
        "does not prove",
    ];
    assert!(parts.map(|part| runbook.find(part).expect(part)).is_sorted(), "{runbook}");
    assert!(!runbook.contains("`github`") && runbook.matches("Redeploy").count() == 1);
}

#[test]
fn fail_on_sets_the_exit_code() {
    let machine = Machine::new();
    assert!(machine.text(&["--fail-on", "low"]).contains("does not prove a machine clean"));
    machine.write("app/.env", format!("A_SECRET={}", dummy("")));
    let code = |arguments: &[&str]| machine.run(arguments).status.code().unwrap();
    assert_eq!(
        ["low", "MEDIUM", "high", "loud"].map(|level| code(&["--fail-on", level])),
        [1, 1, 0, 2]
    );
    assert_eq!([code(&[]), code(&["--project", "typo"]), code(&["--home", "typo"])], [0, 2, 2]);
}

#[test]
fn each_hardening_fix_ends_its_advice() {
    let machine = Machine::new();
    let workflow = |job: &str, step: &str| {
        format!(
            "on: push\njobs:\n  ship:\n    {job}\n    steps:\n      - run: npm ci\n      - run: npm publish\n        {step}\n"
        )
    };
    let secret = "env: { NODE_AUTH_TOKEN: '${{ secrets.NPM }}' }";
    machine
        .write("app/pnpm-lock.yaml", "")
        .write("app/.github/workflows/a.yml", workflow(secret, ""));
    machine
        .write("~/.config/gh/hosts.yml", format!("git.test: {{ oauth_token: {} }}", dummy("gho_")));
    let report = machine.json(&["--harden"]);
    let all = [
        "ci-install-secrets",
        "ignore-scripts",
        "ignore-scripts",
        "keyring",
        "release-age",
        "release-age",
        "trusted-publishing",
    ];
    assert_eq!(column(&report, "hardening", "check"), all);
    assert!(machine.text(&["--harden"]).contains("`minimumReleaseAge: 4320`"));

    machine
        .write("~/.npmrc", "ignore-scripts=true\nmin-release-age=3")
        .write("app/pnpm-workspace.yaml", "minimumReleaseAge: 4320");
    machine
        .write("~/.config/gh/hosts.yml", "git.test: {}")
        .write("app/.github/workflows/a.yml", workflow("", secret));
    assert_eq!(column(&machine.json(&["--harden"]), "hardening", "check"), ["trusted-publishing"]);
    machine
        .write("app/.npmrc", "ignore-scripts=false")
        .write("app/.github/workflows/a.yml", workflow("", ""));
    assert_eq!(column(&machine.json(&["--harden"]), "hardening", "check"), ["ignore-scripts"]);
}

#[test]
fn hardening_reads_each_package_managers_own_settings() {
    let machine = Machine::new();
    machine.write("~/.npmrc", "min-release-age=3").write("app/a/pnpm-lock.yaml", "");
    machine.write("~/.config/pnpm/config.yaml", "minimumReleaseAge: 4320\nignoreScripts: true");
    machine.write("app/b/yarn.lock", "").write("app/b/.yarnrc", "ignore-scripts true");
    let report = machine.json(&["--harden"]);
    assert_eq!(column(&report, "hardening", "check"), ["ignore-scripts", "release-age"]);
    assert!(column(&report, "hardening", "fix")[1].starts_with("Yarn 1 has no such setting"));
}

#[test]
fn a_workflows_steps_are_known_as_people_write_them() {
    for (step, secret, checks) in [
        ("run: pnpm --filter web install", "${{ secrets.A }}", &["ci-install-secrets"][..]),
        ("run: sudo npm --prefix web ci", "${{ github.token }}", &["ci-install-secrets"]),
        ("run: yarn npm publish", "${{ secrets.A }}", &["trusted-publishing"]),
        ("uses: changesets/action@v1", "${{ secrets.A }}", &["trusted-publishing"]),
        ("run: yarn --version", "${{ secrets.A }}", &[]),
        ("run: npm ci", "secrets.json", &[]),
    ] {
        let machine = Machine::new();
        machine.write("~/.npmrc", "ignore-scripts\nmin-release-age=3");
        let workflow = format!(
            "jobs:\n  a:\n    steps:\n    - {step}\n      env:\n        NPM_TOKEN: {secret}\n"
        );
        let report = machine.write("app/.github/workflows/a.yml", workflow).json(&["--harden"]);
        assert_eq!(column(&report, "hardening", "check"), checks, "{step}");
    }
}
