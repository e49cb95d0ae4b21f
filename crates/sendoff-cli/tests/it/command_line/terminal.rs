//! A user's terminal: an empty home and working directory, and no variable but those that a test sets.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use sendoff_testbed::{Postgres, Process, free_port};

pub struct Terminal {
    home: tempfile::TempDir,
    variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Terminal {
    pub fn new() -> Self {
        Self { home: tempfile::tempdir().unwrap(), variables: Vec::new() }
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn export(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.variables.push((name.into(), value.to_string()));
        self
    }

    /// Writes a file that only this user can read.
    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o600)).unwrap();
        path
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.program(env!("CARGO_BIN_EXE_sendoff"), arguments)
    }

    pub async fn sendoff(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(self.command(arguments)).await
    }

    /// `sendoff migrate --check`, which prints a result if and only if it could connect.
    pub async fn check(&self, url: &str) -> Outcome {
        self.sendoff(&["migrate", "--check", "--database-url", url]).await
    }

    /// Runs the `psql` or `pg_dump` that belongs to the server.
    pub async fn client(&self, postgres: &Postgres, name: &str, arguments: &[&str]) -> Outcome {
        Outcome::of(self.program(postgres.bin_dir().join(name), arguments)).await
    }

    fn program(&self, path: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
        let mut command = Command::new(path);
        command.args(arguments).current_dir(self.home()).env_clear().env("HOME", self.home());
        // A server unpacked from a package finds its libraries through this.
        command.envs(std::env::var_os("LD_LIBRARY_PATH").map(|path| ("LD_LIBRARY_PATH", path)));
        command.envs(self.variables.iter().cloned());
        command
    }
}

impl Outcome {
    async fn of(command: Command) -> Self {
        let mut process = Process::spawn(command).unwrap();
        let code = process.wait().await.unwrap().code().unwrap();
        Self { code, stdout: process.stdout(), stderr: process.stderr() }
    }

    pub fn connected(&self) -> bool {
        self.stdout.starts_with("the sendoff schema is")
    }

    #[track_caller]
    pub fn assert_prints(&self, code: i32, line: &str) {
        assert_eq!((self.code, self.stdout.trim_end()), (code, line), "{self:?}");
    }

    /// Every test's password is `hunter2`, or holds it.
    #[track_caller]
    pub fn assert_fails(&self, code: i32, words: &str) {
        self.assert_prints(code, "");
        assert!(self.stderr.contains(words), "{words:?} is not in {self:?}");
        assert!(!self.stderr.contains("hunter2") && !self.stderr.contains('\x1b'), "{self:?}");
    }
}

/// A URL with a password, for a port where nothing listens.
pub fn dead_url(scheme: &str) -> String {
    format!("{scheme}://ann:hunter2@127.0.0.1:{}/0", free_port().unwrap())
}

/// Replaces `pg_hba.conf` and restarts. The superuser is still trusted.
pub async fn admit(postgres: &mut Postgres, rules: &str) {
    let rules = format!("host all postgres 127.0.0.1/32 trust\n{rules}\n");
    std::fs::write(postgres.data_dir().join("pg_hba.conf"), rules).unwrap();
    postgres.restart().await.unwrap();
}
