//! Formats whose libraries would expand variables, or give up on a whole file for one line.

use serde_json::Value;

use super::entry;

/// Not INI to the letter: a key such as `//host/:_authToken` holds a colon.
pub fn npmrc(text: &str) -> Value {
    let pairs = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with(['#', ';']))
        .filter_map(|line| line.split_once('='));
    let setting = |(key, value): (&str, &str)| {
        let value = quoted(value.trim()).map_or_else(
            || value.split(['#', ';']).next().unwrap_or_default().trim(),
            |(inside, _)| inside,
        );
        let (scope, name) = key.trim().rsplit_once(':').unwrap_or(("", key.trim()));
        entry(scope, entry(name, value.into()))
    };
    pairs.map(setting).collect()
}

/// As Node's dotenv reads it. A line that is no setting is passed over, and the first such is named.
pub fn dotenv(text: &str) -> (Value, Option<String>) {
    let (mut settings, mut rest, mut problem) = (Vec::new(), text.trim_start(), None);
    while !rest.is_empty() {
        let (line, mut after) = rest.split_once('\n').unwrap_or((rest, ""));
        let name = line
            .split_once('=')
            .map(|(name, _)| name.strip_prefix("export ").unwrap_or(name).trim());
        match name.filter(|name| {
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
        }) {
            Some(name) => {
                let start = rest
                    .split_once('=')
                    .map_or("", |(_, value)| value.trim_start_matches([' ', '\t']));
                let plain = start
                    .split('\n')
                    .next()
                    .and_then(|line| line.split(" #").next())
                    .filter(|value| !value.starts_with('#'));
                let value = quoted(start).map_or(plain.unwrap_or_default(), |(inside, end)| {
                    after = end.split_once('\n').map_or("", |(_, after)| after);
                    inside
                });
                settings.push(entry(name, value.into()));
            }
            None if line.starts_with('#') || problem.is_some() => {}
            None => {
                problem = Some(format!(
                    "line {} is no setting",
                    text[..text.len() - rest.len()].matches('\n').count() + 1
                ))
            }
        }
        rest = after.trim_start();
    }
    (settings.into(), problem)
}

/// Each password under its machine.
pub fn netrc(text: &str) -> Value {
    let (mut words, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let is_value = matches!(words.last(), Some(&"password"));
        let (word, after) = quoted(rest)
            .unwrap_or_else(|| rest.split_once(char::is_whitespace).unwrap_or((rest, "")));
        let skipped_to =
            if word == "macdef" { Some("\n\n") } else { word.starts_with('#').then_some("\n") };
        match skipped_to.filter(|_| !is_value) {
            Some(end) => rest = rest.split_once(end).map_or("", |(_, after)| after),
            None => {
                words.push(word);
                rest = after;
            }
        }
        rest = rest.trim_start();
    }
    let (mut machine, mut passwords, mut words) = ("default", Vec::new(), words.into_iter());
    while let Some(word) = words.next() {
        match word.to_lowercase().as_str() {
            "default" => machine = "default",
            "machine" => machine = words.next().unwrap_or_default(),
            "password" => passwords.push(entry(machine, entry("password", words.next().into()))),
            "login" | "account" => drop(words.next()),
            _ => {}
        }
    }
    passwords.into()
}

/// What is inside the quotes that `text` starts with, and what follows them.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|c| "\"'`".contains(*c))?;
    let inside = &text[1..];
    let (end, _) = inside.match_indices(quote).find(|(at, _)| !inside[..*at].ends_with('\\'))?;
    Some((&inside[..end], &inside[end + 1..]))
}
