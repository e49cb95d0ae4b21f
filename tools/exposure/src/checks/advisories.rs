//! Which versions are known to be bad: our own list, and the user's copy of OSV records.

use std::collections::HashMap;
use std::path::Path;

use semver::Version;
use serde_json::{Value, json};

use crate::audit::Audit;
use crate::files;
use crate::finding::Severity;
use crate::formats::{Format, items};

/// By package.
#[derive(Default)]
pub struct Advisories(HashMap<String, Vec<Advisory>>);

struct Advisory {
    source: String,
    is_malware: bool,
    /// As OSV has them.
    versions: Value,
    ranges: Value,
}

impl Advisories {
    pub fn load(folder: Option<&Path>, audit: &mut Audit) -> Self {
        let mut advisories = Self::default();
        let (own, _) = Format::Toml.parse(include_str!("../../data/known-bad.toml"));
        audit.known_bad_as_of = text(&own["updated"]);
        for entry in items(&own["package"]) {
            let (source, versions) = (text(&entry["source"]), json!([entry["version"]]));
            advisories.add(
                &entry["name"],
                Advisory { source, is_malware: true, versions, ranges: Value::Null },
            );
        }

        let Some(folder) = folder else { return advisories };
        let mut paths = files::walk(folder, audit);
        paths.retain(|path| files::name(path).to_lowercase().ends_with(".json"));
        if paths.is_empty() {
            audit.skip(folder, "it holds no .json file; unpack the OSV records into it");
        }
        for path in paths {
            match audit.parse(&path, Format::Json) {
                Some(Value::Null) | None => {}
                Some(record) if record["id"].is_string() => advisories.add_record(&record),
                Some(_) => audit.skip(&path, "it is not an OSV record"),
            }
        }
        advisories
    }

    /// The severity and the words of each advisory that covers this version.
    pub fn against(&self, name: &str, version: &str) -> impl Iterator<Item = (Severity, String)> {
        let covering =
            self.0.get(name).into_iter().flatten().filter(move |advisory| advisory.covers(version));
        covering.map(|Advisory { source, is_malware, .. }| match is_malware {
            true => (Severity::Critical, format!("a version known to be malicious ({source})")),
            false => (Severity::High, format!("a version that an advisory names ({source})")),
        })
    }

    fn add_record(&mut self, record: &Value) {
        let source = text(&record["id"]);
        let about = format!(
            "{} {} {}",
            record["summary"], record["aliases"], record["database_specific"]["cwe_ids"]
        )
        .to_lowercase();
        let is_malware = source.starts_with("MAL-")
            || ["\"malicious ", "embedded malicious", "malware", "\"mal-", "cwe-506"]
                .iter()
                .any(|word| about.contains(word));
        let for_npm =
            |affected: &&Value| text(&affected["package"]["ecosystem"]).eq_ignore_ascii_case("npm");
        for affected in
            items(&record["affected"]).filter(for_npm).filter(|_| record["withdrawn"].is_null())
        {
            let (versions, ranges) = (affected["versions"].clone(), affected["ranges"].clone());
            self.add(
                &affected["package"]["name"],
                Advisory { source: source.clone(), is_malware, versions, ranges },
            );
        }
    }

    fn add(&mut self, name: &Value, advisory: Advisory) {
        self.0.entry(text(name)).or_default().push(advisory);
    }
}

impl Advisory {
    fn covers(&self, version: &str) -> bool {
        let in_a_range = |version| {
            items(&self.ranges).any(|range| range["type"] != "GIT" && is_within(&version, range))
        };
        items(&self.versions).any(|listed| listed == version)
            || Version::parse(version).is_ok_and(in_a_range)
    }
}

/// The last event that the version has passed decides. OSV's events come in no set order.
fn is_within(version: &Version, range: &Value) -> bool {
    let passed = |event: &Value| {
        let (kind, at) = event.as_object()?.iter().next()?;
        let at = Version::parse(if at == "0" { "0.0.0-0" } else { at.as_str()? }).ok()?;
        let rank =
            ["fixed", "introduced", "last_affected"].iter().position(|known| known == kind)?;
        (if kind == "last_affected" { at < *version } else { at <= *version }).then_some((
            at,
            rank,
            kind == "introduced",
        ))
    };
    items(&range["events"]).filter_map(passed).max().is_some_and(|(.., introduced)| introduced)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
