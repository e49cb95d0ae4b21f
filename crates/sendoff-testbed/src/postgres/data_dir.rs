//! A fresh data directory, and the account that may run a server in it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::programs::{Program, is_root, output_of, store};
use crate::scratch::Scratch;

pub(super) struct DataDir {
    scratch: Scratch,
    /// PostgreSQL refuses to run as root, so root runs it as this user and group.
    account: Option<(u32, u32)>,
}

impl DataDir {
    /// Copies a cached template, which is many times quicker than `initdb`.
    pub(super) fn create(postgres: &Program) -> Result<Self> {
        let mut identity = DefaultHasher::new();
        (postgres.path(), postgres.version()?, rustix::process::geteuid().as_raw())
            .hash(&mut identity);
        let template = store::once(&format!("template-{:x}", identity.finish()), |template| {
            let first = Self::empty()?;
            output_of(first.command(&postgres.sibling("initdb")).args([
                "--username=postgres",
                "--auth=trust",
                "--encoding=UTF8",
                "--locale=C",
                "--no-sync",
            ]))?;
            copy(first.path(), &template.join("data"))
        })?;
        let data = Self::empty()?;
        copy(&template.join("data"), data.path())?;
        Ok(data)
    }

    pub(super) fn empty() -> Result<Self> {
        let account = is_root().then(nobody).transpose()?;
        let parent = Some(std::env::temp_dir())
            .filter(|temp| store::server_can_reach(temp))
            .unwrap_or_else(|| PathBuf::from("/tmp"));
        let scratch = Scratch::under(&parent, "postgres")?;
        std::fs::set_permissions(scratch.path(), PermissionsExt::from_mode(0o700))?;
        if let Some((user, group)) = account {
            chown(scratch.path(), Some(user), Some(group))?;
        }
        Ok(Self { scratch, account })
    }

    pub(super) fn path(&self) -> &Path {
        self.scratch.path()
    }

    /// Runs one of PostgreSQL's programs on this directory, as its owner.
    pub(super) fn command(&self, program: &Program) -> Command {
        let mut command = self.as_owner(program);
        command.arg("-D").arg(self.path());
        command
    }

    /// Runs any program in this directory, as its owner.
    pub(super) fn as_owner(&self, program: &Program) -> Command {
        let mut command = program.command();
        command.current_dir(self.path()).env("LC_ALL", "C");
        if let Some((user, group)) = self.account {
            command.uid(user).gid(group);
        }
        command
    }
}

fn nobody() -> Result<(u32, u32)> {
    let id = |flag| -> Result<u32> {
        let id = output_of(Command::new("id").args([flag, "nobody"]))?;
        id.trim().parse().context("could not read the id of the user nobody")
    };
    Ok((id("-u")?, id("-g")?))
}

/// Keeps owners and modes, both of which PostgreSQL checks.
fn copy(from: &Path, to: &Path) -> Result<()> {
    output_of(Command::new("cp").arg("-a").arg(from.join(".")).arg(to)).map(drop)
}
