//! What an infection leaves behind to run again.

use std::path::Path;

use crate::audit::Audit;
use crate::files;
use crate::finding::Severity;
use crate::formats::{Format, items, leaves};

const MONITOR: &str = "gh-token-monitor";
const FOLDERS: [&str; 7] = [
    ".config/systemd/user",
    ".config/systemd/user/default.target.wants",
    "Library/LaunchAgents",
    ".local/bin",
    "bin",
    ".config",
    "",
];

const RUNNERS: [&str; 10] =
    ["node", "nodejs", "bun", "deno", "python", "python3", "sh", "bash", "zsh", "pwsh"];
/// Fonts, pictures and papers.
const DISGUISES: [&str; 18] = [
    "woff", "woff2", "ttf", "otf", "eot", "png", "jpg", "jpeg", "gif", "ico", "svg", "webp", "pdf",
    "txt", "md", "css", "dict", "dat",
];

/// A worm's loader, which passes for an editor's own setup.
const LOADERS: [&str; 2] = [".claude/setup.mjs", ".vscode/setup.mjs"];

/// By name alone: nothing of it is opened.
pub fn monitor(home: &Path, audit: &mut Audit) {
    for folder in FOLDERS {
        for path in files::list(&home.join(folder), audit)
            .iter()
            .filter(|path| files::name(path).contains(MONITOR))
        {
            let kind = format!(
                "{MONITOR}, which deletes the home folder when the GitHub token is revoked"
            );
            audit.infected(Severity::Critical, path, None, kind);
        }
    }
}

pub fn editor_tasks(path: &Path, audit: &mut Audit) {
    let Some(tree) = audit.parse(path, Format::Json) else { return };
    for (number, task) in (1..).zip(items(&tree["tasks"])) {
        if !task["runOptions"]["runOn"]
            .as_str()
            .is_some_and(|when| when.eq_ignore_ascii_case("folderOpen"))
        {
            continue;
        }
        let line = |system: &serde_json::Value| {
            let parts = [&system["command"], &system["args"]].into_iter().flat_map(leaves);
            parts.map(|(_, text)| text).collect::<Vec<_>>().join(" ").to_lowercase()
        };
        let lines = [task, &task["linux"], &task["osx"], &task["windows"]].map(line);
        if let Some(what) = lines.iter().find_map(|line| suspicion(line)) {
            let kind = format!("a task that runs {what} when the folder opens");
            audit.infected(Severity::Critical, path, Some(format!("task {number}")), kind);
        }
    }
}

fn suspicion(line: &str) -> Option<&'static str> {
    let words: Vec<_> = line.split(|c: char| c.is_whitespace() || "\"'();&".contains(c)).collect();
    let words: Vec<_> = words
        .into_iter()
        .filter(|word| !word.is_empty() && !word.starts_with('-') && *word != "run")
        .collect();
    let is_runner = |word: &str| {
        word.trim_end_matches(".exe")
            .rsplit(['/', '\\', '|'])
            .next()
            .is_some_and(|name| RUNNERS.contains(&name))
    };
    let is_disguised = |word: &str| {
        word.rsplit_once('.').is_some_and(|(_, end)| DISGUISES.contains(&end))
            || LOADERS.iter().any(|end| word.ends_with(end))
    };
    if words.first().is_some_and(|word| is_disguised(word))
        || words.windows(2).any(|pair| is_runner(pair[0]) && is_disguised(pair[1]))
    {
        return Some("a disguised file");
    }
    let (before, after) = line.rsplit_once('|')?;
    let downloads = before.contains("curl ") || before.contains("wget ");
    (downloads
        && after.split_whitespace().next().is_some_and(|word| is_runner(word) || word == "cmd"))
    .then_some("a downloaded script")
}
