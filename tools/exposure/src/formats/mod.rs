//! Turns each format into one kind of tree. No parser's message is passed on, as it may quote the file.

mod lines;
mod yaml;

use jsonc_parser::ParseOptions;
use serde_json::{Map, Value};

/// Deeper than any real file, and far from the end of the stack.
const DEEPEST: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    /// With comments and trailing commas.
    Json,
    Yaml,
    Toml,
    Ini,
    Npmrc,
    Dotenv,
    Netrc,
    /// A list of its lines.
    Lines,
}

impl Format {
    /// What could be read, and what is wrong with the rest.
    pub fn parse(self, text: &str) -> (Value, Option<String>) {
        let parse = || match self {
            _ if text.trim().is_empty() => Some((Value::Null, None)),
            _ if text.contains('\0') => None,
            Self::Json => Some((
                jsonc_parser::parse_to_serde_value(text, &ParseOptions::default()).ok()?,
                None,
            )),
            Self::Yaml => Some((yaml::parse(text)?, None)),
            Self::Toml => Some((toml::from_str(text).ok()?, None)),
            Self::Ini => Some((ini(text)?, None)),
            Self::Npmrc => Some((lines::npmrc(text), None)),
            Self::Dotenv => Some(lines::dotenv(text)),
            Self::Netrc => Some((lines::netrc(text), None)),
            Self::Lines => Some((
                text.lines().map(str::trim).filter(|line| !line.starts_with('#')).collect(),
                None,
            )),
        };
        let malformed = || {
            (Value::Null, Some(format!("it is not valid {}", format!("{self:?}").to_uppercase())))
        };
        std::panic::catch_unwind(parse).ok().flatten().unwrap_or_else(malformed)
    }
}

fn ini(text: &str) -> Option<Value> {
    // The parser knows a comment only at the very start of a line, and would take a line without a value into the next key.
    let lines: Vec<_> = text
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with('[') || line.contains(['=', ':']))
        .collect();
    let options = ini::ParseOption { enabled_escape: false, ..Default::default() };
    let file = ini::Ini::load_from_str_opt(&lines.join("\n"), options).ok()?;
    let section = |(name, entries): (Option<&str>, &ini::Properties)| {
        let entries = entries.iter().map(|(key, value)| entry(key, value.into()));
        entry(name.unwrap_or_default(), entries.collect())
    };
    Some(file.iter().map(section).collect())
}

/// Lists of these keep a key that is given twice.
fn entry(key: &str, value: Value) -> Value {
    Map::from_iter([(key.to_owned(), value)]).into()
}

/// Each text in the tree, with the keys that lead to it.
pub fn leaves(tree: &Value) -> Vec<(Vec<&str>, &str)> {
    let (mut found, mut pending) = (Vec::new(), vec![(Vec::new(), tree)]);
    while let Some((keys, value)) = pending.pop() {
        match value {
            Value::String(text) => found.push((keys, text.as_str())),
            Value::Array(items) => {
                pending.extend(items.iter().rev().map(|item| (keys.clone(), item)))
            }
            Value::Object(fields) => {
                pending.extend(
                    fields
                        .iter()
                        .rev()
                        .map(|(key, value)| ([&keys[..], &[key.as_str()]].concat(), value)),
                );
            }
            _ => {}
        }
    }
    found
}

pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
