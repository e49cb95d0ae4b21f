//! The checks, and which file gets which.

mod advisories;
mod credentials;
mod hardening;
mod lock_files;
mod persistence;
mod places;
mod ssh;
mod workflows;

use std::path::Path;

pub use self::advisories::Advisories;
pub use self::hardening::hardening;
use self::places::{IN_HOME, IN_PROJECT};
use crate::audit::{Audit, Scope};
use crate::files;
use crate::finding::Category;
use crate::secret::Secret;

pub fn home(scope: &Scope, audit: &mut Audit) {
    persistence::monitor(&scope.home, audit);
    persistence::editor_tasks(&scope.home.join(".vscode/tasks.json"), audit);
    ssh::keys(&scope.home.join(".ssh"), audit);
    for (paths, place) in IN_HOME {
        for path in
            paths.iter().flat_map(|path| places::locate(path, scope, audit)).collect::<Vec<_>>()
        {
            credentials::check(&path, place, audit);
        }
    }
}

pub fn environment(scope: &Scope, audit: &mut Audit) {
    for (name, value) in &scope.variables {
        if let Some(secret) = Secret::in_setting(name, value) {
            audit.exposed(Category::Env, Path::new("environment"), &[name], "secret", secret);
        }
    }
}

pub fn project_file(path: &Path, advisories: &Advisories, audit: &mut Audit) {
    let name = files::name(path).to_lowercase();
    let is_example = name
        .split(['.', '-', '_'])
        .any(|word| ["example", "sample", "template", "dist", "tpl", "schema"].contains(&word));
    let is_code = ["ts", "js", "mjs", "json", "swp", "vault"]
        .iter()
        .any(|end| name.ends_with(&format!(".{end}")));
    let is_a_variant =
        name.strip_prefix(".env").is_some_and(|rest| rest.starts_with(['.', '-', '_']));
    if (is_a_variant && !is_code || name.ends_with(".env")) && !is_example {
        credentials::check(path, &places::DOTENV, audit);
    } else if let Some((_, place)) =
        IN_PROJECT.iter().find(|(ends, _)| ends.iter().any(|end| path.ends_with(end)))
    {
        credentials::check(path, place, audit);
    } else if path.ends_with(".vscode/tasks.json") {
        persistence::editor_tasks(path, audit);
    } else {
        lock_files::check(path, advisories, audit);
    }
}
