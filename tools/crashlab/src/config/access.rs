//! The values of `reset` and `observe`.

use std::path::Path;

use super::fields::Fields;
use crate::Error;
use crate::state::{Access, Command, Queue, Sql, Web};

pub fn read(fields: Fields, folder: &Path, may_be_a_queue: bool) -> Result<Access, Error> {
    let kinds = &["url", "command", "sql", "queue"][..if may_be_a_queue { 4 } else { 3 }];
    let given: Vec<_> = kinds.iter().filter_map(|kind| Some((*kind, fields.get(kind)?))).collect();
    let [(kind, value)] = &given[..] else {
        let help = r#"for example: { url = "http://127.0.0.1:3000/state" }"#;
        return Err(fields.error(&format!("it needs exactly one of: {}", kinds.join(", ")), help));
    };
    Ok(match *kind {
        "url" => Access::Web(fields.with_keys(&["url"]).and_then(|_| value.parse(Web::new))?),
        "command" => {
            fields.with_keys(&["command"])?;
            // The shell expands variables itself, and a value put in here would be read as code.
            let words = match value.verbatim() {
                Ok(script) => vec!["/bin/sh".into(), "-c".into(), script],
                Err(_) => value.list()?.iter().map(Fields::text).collect::<Result<_, _>>()?,
            };
            Access::Command(Command { words, folder: folder.to_owned() })
        }
        "sql" => {
            let (fields, sql) = (fields.with_keys(&["sql", "database_url"])?, value.verbatim()?);
            Access::Sql(Box::new(server(&fields, "database_url", |url| Sql::new(sql, url))?))
        }
        _ => {
            let fields = fields.with_keys(&["queue", "prefix", "redis_url"])?;
            let prefix = fields.get("prefix").map_or(Ok("bull".into()), |prefix| prefix.text())?;
            let base = format!("{prefix}:{}", value.text()?);
            Access::Queue(Box::new(server(&fields, "redis_url", |url| Queue::new(base, url))?))
        }
    })
}

/// From the key, or else from the variable of that name.
fn server<T>(
    fields: &Fields,
    key: &str,
    open: impl FnOnce(&str) -> Result<T, Error>,
) -> Result<T, Error> {
    let variable = key.to_uppercase();
    match (fields.get(key), std::env::var(&variable).ok().filter(|url| !url.is_empty())) {
        (Some(url), _) => url.parse(open),
        (None, Some(url)) => open(&url).map_err(|error| error.at(variable)),
        (None, None) => {
            Err(fields.error("it names no server", &format!("add {key} to it, or set {variable}")))
        }
    }
}
