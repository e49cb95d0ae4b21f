//! The places that programs come from.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::{Program, is_root, output_of, store};

pub(super) enum Source {
    /// A conda-forge environment in the store.
    Conda {
        name: &'static str,
        spec: &'static str,
    },
    /// Packages unpacked in the store, not installed: that needs no root and starts no service.
    Apt(&'static [&'static str]),
    /// Packages installed for the whole machine.
    AptSystem(&'static [&'static str]),
    Dnf(&'static [&'static str]),
    Brew(&'static str),
    /// A Python virtual environment in the store.
    Pip {
        name: &'static str,
        specs: &'static [&'static str],
    },
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Conda { spec, .. } => write!(f, "{spec} from conda-forge"),
            Self::Apt(packages) | Self::AptSystem(packages) => {
                write!(f, "{} from apt", packages.join(" "))
            }
            Self::Dnf(packages) => write!(f, "{} from dnf", packages.join(" ")),
            Self::Brew(formula) => write!(f, "{formula} from Homebrew"),
            Self::Pip { specs, .. } => write!(f, "{} from PyPI", specs.join(" ")),
        }
    }
}

impl Source {
    /// The programs called `program` that this source has already installed.
    pub(super) fn installed(&self, program: &str) -> Vec<Program> {
        match self {
            Self::Conda { name, .. } => store::finished(&format!("conda-{name}"))
                .map(|env| among([env.join("bin"), env.join(".pixi/envs/default/bin")], program)),
            Self::Apt(packages) => {
                store::finished(&apt_folder(packages)).map(|root| unpacked(&root, program))
            }
            Self::AptSystem(_) | Self::Dnf(_) => Some(on_path(program)),
            Self::Brew(formula) => output_of(Command::new("brew").args(["--prefix", formula]))
                .map(|prefix| among([Path::new(prefix.trim()).join("bin")], program))
                .ok(),
            Self::Pip { name, .. } => {
                store::finished(&format!("pip-{name}")).map(|env| among([env.join("bin")], program))
            }
        }
        .unwrap_or_default()
    }

    pub(super) fn install(&self) -> Result<()> {
        let announce = |place: &Path| eprintln!("Installing {self} in {}", place.display());
        match self {
            Self::Conda { name, spec } => {
                let installer = tool(&["micromamba", "pixi"])?;
                store::once(&format!("conda-{name}"), |env| {
                    announce(env);
                    create_conda_env(&installer, env, spec)
                })?;
            }
            Self::Apt(packages) => {
                tool(&["apt-get"])?;
                store::once(&apt_folder(packages), |root| {
                    announce(root);
                    unpack_debs(root, packages)
                })?;
            }
            Self::AptSystem(packages) => {
                let apt = tool(&["apt-get"])?;
                let _lock = store::lock("system")?;
                announce(Path::new("/usr"));
                let install =
                    [&["install", "--yes", "--no-install-recommends"], *packages].concat();
                if let Err(refusal) = as_root(&apt, &install) {
                    as_root(&apt, &["update"]).context(refusal)?;
                    as_root(&apt, &install)?;
                }
            }
            Self::Dnf(packages) => {
                let dnf = tool(&["dnf"])?;
                let _lock = store::lock("system")?;
                announce(Path::new("/usr"));
                as_root(&dnf, &[&["install", "--assumeyes"], *packages].concat())?;
            }
            Self::Brew(formula) => {
                let brew = tool(&["brew"])?;
                let _lock = store::lock("system")?;
                announce(brew.dir());
                output_of(brew.command().args(["install", formula]))?;
            }
            Self::Pip { name, specs } => {
                let python = tool(&["python3"])?;
                store::once(&format!("pip-{name}"), |env| {
                    announce(env);
                    output_of(python.command().args(["-m", "venv"]).arg(env))?;
                    let install = ["install", "--quiet", "--no-compile"];
                    output_of(Command::new(env.join("bin/pip")).args(install).args(*specs))
                        .map(drop)
                })?;
            }
        }
        Ok(())
    }
}

/// Every `program` on PATH, then those that Debian keeps off it.
pub(super) fn on_path(program: &str) -> Vec<Program> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    among(std::env::split_paths(&path).chain(debian_postgres_dirs(Path::new("/"))), program)
}

fn among(dirs: impl IntoIterator<Item = PathBuf>, program: &str) -> Vec<Program> {
    let paths = dirs.into_iter().filter_map(|dir| std::path::absolute(dir.join(program)).ok());
    paths.filter(|path| path.is_file()).map(Program::at).collect()
}

fn tool(names: &[&str]) -> Result<Program> {
    let found = names.iter().flat_map(|name| on_path(name)).next();
    found.with_context(|| format!("found no {} on PATH", names.join(" or ")))
}

/// Newest first.
fn debian_postgres_dirs(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(&root.join("usr/lib/postgresql")).into_iter().rev().map(|version| version.join("bin"))
}

fn entries(dir: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut paths: Vec<_> = listing.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn create_conda_env(installer: &Program, env: &Path, spec: &str) -> Result<()> {
    if installer.path().ends_with("pixi") {
        output_of(installer.command().args(["init", "--channel", "conda-forge"]).arg(env))?;
        output_of(installer.command().args(["add", spec]).current_dir(env))?;
    } else {
        // It refuses a folder that it did not make.
        fs::remove_dir(env)?;
        let options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
        output_of(installer.command().arg("create").args(options).arg("-p").arg(env).arg(spec))?;
    }
    Ok(())
}

fn apt_folder(packages: &[&str]) -> String {
    format!("apt-{}", packages.join("+"))
}

fn unpack_debs(root: &Path, packages: &[&str]) -> Result<()> {
    if let Err(refusal) = download_debs(root, packages) {
        // A fresh machine has no package lists, and an old one has stale ones.
        let _lock = store::lock("system")?;
        as_root(&tool(&["apt-get"])?, &["update"]).context(refusal)?;
        download_debs(root, packages)?;
    }
    for deb in entries(root).iter().filter(|path| path.extension() == Some("deb".as_ref())) {
        output_of(Command::new("dpkg").arg("--extract").arg(deb).arg(root))?;
        fs::remove_file(deb)?;
    }
    Ok(())
}

/// Downloads `packages`, and those of their dependencies that the machine lacks.
fn download_debs(into: &Path, packages: &[&str]) -> Result<()> {
    let plan = output_of(
        Command::new("apt-get")
            .args(["install", "--simulate", "--no-install-recommends"])
            .args(packages),
    )?;
    let missing = plan.lines().filter_map(|line| line.strip_prefix("Inst ")?.split(' ').next());
    let wanted: std::collections::BTreeSet<_> = missing.chain(packages.iter().copied()).collect();
    output_of(Command::new("apt-get").arg("download").args(wanted).current_dir(into)).map(drop)
}

fn unpacked(root: &Path, program: &str) -> Vec<Program> {
    let libraries = ["usr/lib", "lib"].iter().flat_map(|dir| entries(&root.join(dir)));
    let library_path = std::env::join_paths(libraries.filter(|path| path.is_dir())).ok();
    among(debian_postgres_dirs(root).chain([root.join("usr/bin"), root.join("usr/sbin")]), program)
        .into_iter()
        .map(|found| Program { library_path: library_path.clone(), ..found })
        .collect()
}

fn as_root(program: &Program, args: &[&str]) -> Result<()> {
    if is_root() {
        return output_of(program.command().args(args)).map(drop);
    }
    let Ok(sudo) = tool(&["sudo"]) else {
        bail!("there is no sudo; run as root: {} {}", program.path().display(), args.join(" "));
    };
    output_of(sudo.command().arg(program.path()).args(args)).map(drop)
}
