//! GitHub Actions workflows that hand secrets to packages.

use std::path::Path;

use serde_json::Value;

use super::hardening::TRUST;
use crate::audit::Audit;
use crate::finding::Advice;
use crate::formats::{Format, fields, items, leaves};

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
                advice.push(Advice { check, path: path.display().to_string(), problem, fix });
            };
            let visible = [&workflow["env"], &job["env"], &step["env"], &step["run"]];
            let has =
                |wanted: fn(&str, &str) -> bool| visible.iter().any(|part| holds(part, wanted));
            if runs(script, &["", "ci", "i", "install", "add"])
                && has(|_, value| value.contains("secrets."))
            {
                let fix = "move each secret from the workflow's or the job's `env` to the one step that needs it, and install in a step of its own with --ignore-scripts";
                add("ci-install-secrets", "installs packages with secrets in reach", fix);
            }
            if runs(script, &["publish"])
                && has(|name, value| {
                    value.contains("secrets.")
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
    leaves(part).iter().any(|(keys, value)| wanted(keys.last().unwrap_or(&""), value))
}

/// Whether a package manager is called with one of these subcommands. Yarn alone installs with none.
fn runs(script: &str, subcommands: &[&str]) -> bool {
    script.split(['\n', ';', '&', '|']).any(|command| {
        let mut words =
            command.split_whitespace().filter(|word| !word.starts_with('-') && !word.contains('='));
        let (program, subcommand) =
            (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        ["npm", "pnpm", "yarn", "bun"].contains(&program)
            && subcommands.contains(&subcommand)
            && (program == "yarn" || !subcommand.is_empty())
    })
}
