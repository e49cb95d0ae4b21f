//! Which sources a config has, and what each of them serves.

use super::{URLS, resolve};
use crate::config::Flags;

const SHARDS: &str = "
only = 'a'
tables = [{ name = 'outbox', queue = 'a' }]
[sources.us]
database_url = 'postgres://us/shop'
[sources.eu]
database_url = 'postgres://eu/shop'
only = 'b'
[[sources.eu.tables]]
name = 'events'
queue = 'b'
";

fn sources(file: &str, flags: Flags, variables: &[(&str, &str)]) -> Vec<String> {
    let sources = resolve(file, flags, variables).unwrap().sources.into_iter();
    let summaries = sources.map(|source| {
        let tables: Vec<_> = source.tables.into_iter().map(|table| table.name).collect();
        format!(
            "{} {} {} {}",
            source.name,
            source.database,
            source.only.join(","),
            tables.join(",")
        )
    });
    summaries.collect()
}

#[test]
fn a_source_has_its_own_settings_or_else_the_top_level_ones() {
    assert_eq!(
        sources(SHARDS, Flags::default(), &URLS),
        ["default db:5432/shop a outbox", "us us:5432/shop a outbox", "eu eu:5432/shop b events"]
    );
}

#[test]
fn flags_hold_for_every_source_and_pg_variables_add_none() {
    let table = Some(("more".into(), "c".into()));
    let flags = Flags { only: vec!["c".into()], table, ..Flags::default() };
    assert_eq!(
        sources(SHARDS, flags, &[URLS[1], ("PGUSER", "relay")]),
        ["us us:5432/shop c outbox,more", "eu eu:5432/shop c events,more"]
    );
}

#[test]
fn the_source_flag_picks_one_and_the_others_need_no_secret() {
    let file = format!("{SHARDS}[sources.asia]\ndatabase_url = '${{UNSET}}'");
    let pick = |name: &str| Flags { source: Some(name.into()), ..Flags::default() };
    assert_eq!(sources(&file, pick("eu"), &URLS), ["eu eu:5432/shop b events"]);
    let error = resolve(&file, pick("asai"), &URLS).unwrap_err();
    assert!(error.contains("no source \"asai\"\ndid you mean `asia`?"), "{error}");
}
