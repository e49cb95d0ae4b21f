//! GitHub Actions workflows that hand secrets to packages.

use std::path::Path;

use serde_json::Value;

use super::hardening::TRUST;
use crate::audit::Audit;
use crate::finding::Advice;
use crate::formats::{Format, fields, items, leaves};
use crate::secret::shown;

const WITH_A_VALUE: [&str; 7] =
    ["--filter", "-F", "--prefix", "--dir", "-C", "--cwd", "--workspace"];

pub fn check(path: &Path, audit: &mut Audit) -> Vec<Advice> {
    let is_yaml = path.extension().is_some_and(|end| end == "yml" || end == "yaml");
    let Some(documents) = is_yaml.then(|| audit.parse(path, Format::Yaml)).flatten() else {
        return Vec::new();
    };
    let (workflow, mut advice) = (&documents[0], Vec::new());
    for (name, job) in fields(&workflow["jobs"]) {
        for (number, step) in (1..).zip(items(&job["steps"])) {
            let script = step["run"].as_str().unwrap_or_default();
            let mut add = |check, problem, fix| {
                let problem = format!("step {number} of job {name} {problem}");
                advice.push(Advice { check, path: shown(path), problem, fix });
            };
            let visible = [&workflow["env"], &job["env"], &step["env"], &step["run"]];
            let has =
                |wanted: fn(&str, &str) -> bool| visible.iter().any(|part| holds(part, wanted));
            if runs(script, &["", "ci", "i", "install", "add"])
                && has(|_, value| has_a_secret(value))
            {
                let fix = "move each secret from the workflow's or the job's `env` to the one step that needs it, and install in a step of its own with --ignore-scripts";
                add("ci-install-secrets", "installs packages with secrets in reach", fix);
            }
            // Releases are as often published by an action or a script.
            let is_given_a_token =
                holds(&step["env"], |name, value| name == "NPM_TOKEN" && has_a_secret(value));
            let releases = script.contains("release")
                || step["uses"].as_str().is_some_and(|action| action.starts_with("changesets/"));
            if (runs(script, &["publish"]) || releases && is_given_a_token)
                && has(|name, value| {
                    has_a_secret(value)
                        && (name.contains("NPM")
                            || name == "NODE_AUTH_TOKEN"
                            || value.contains("NPM"))
                })
            {
                add("trusted-publishing", "publishes with a stored token", TRUST);
            }
        }
    }
    advice
}

fn holds(part: &Value, wanted: fn(&str, &str) -> bool) -> bool {
    leaves(part).iter().any(|(name, value)| wanted(name, value))
}

fn has_a_secret(value: &str) -> bool {
    let mut expressions = value.split("${{").skip(1).filter_map(|rest| rest.split("}}").next());
    expressions.any(|inside| inside.contains("secrets") || inside.contains("github.token"))
}

/// Whether a package manager is called with one of these subcommands. Yarn alone installs with none.
fn runs(script: &str, subcommands: &[&str]) -> bool {
    script.split(['\n', ';', '&', '|']).any(|command| {
        let mut words = command
            .split_whitespace()
            .skip_while(|word| word.contains('=') || ["sudo", "corepack", "npx"].contains(word));
        let program = words.next().unwrap_or_default();
        let subcommand = loop {
            match words.next().unwrap_or_default() {
                option if WITH_A_VALUE.contains(&option) => drop(words.next()),
                word @ ("-v" | "--version") => break word,
                word if word.starts_with('-') || word == "npm" => {}
                word => break word,
            }
        };
        ["npm", "pnpm", "yarn", "bun", "changeset", "lerna"].contains(&program)
            && subcommands.contains(&subcommand)
            && (program == "yarn" || !subcommand.is_empty())
    })
}
