use std::path::PathBuf;
use std::process::{Command, Output};

use rand::distr::{Alphanumeric, SampleString};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

/// A home folder, and a project in `app` beside it.
pub struct Machine {
    root: TempDir,
    pub variables: Vec<(String, String)>,
}

pub fn dummy(prefix: &str) -> String {
    format!("{prefix}{}", Alphanumeric.sample_string(&mut rand::rng(), 96))
}

pub fn fingerprint(value: &str) -> String {
    Sha256::digest(value)[..4].iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Machine {
    pub fn new() -> Self {
        let machine = Self { root: TempDir::new().unwrap(), variables: Vec::new() };
        machine.path("home/any");
        machine.path("app/any");
        machine
    }

    /// Makes the folders above it.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.root.path().join(name.replace("~/", "home/"));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), text).unwrap();
        self
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sendoff-exposure"));
        command.env_clear().env("HOME", self.path("home")).envs(self.variables.clone());
        command.current_dir(self.path("app")).args(arguments).output().unwrap()
    }

    pub fn text(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[arguments, &["--json"]].concat())).unwrap()
    }
}

/// One field of each entry in a list of the report.
pub fn column<'a>(report: &'a Value, list: &str, field: &str) -> Vec<&'a str> {
    report[list]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry[field].as_str().unwrap_or("-"))
        .collect()
}
