//! Finds the secrets in one of the files that `places` lists.

use std::path::Path;

use super::places::{Keys, Place};
use crate::audit::Audit;
use crate::finding::Category;
use crate::formats::{Format, leaves};
use crate::secret::{Origin, Secret};

/// These hold `user:password`, or a password, whatever their looks.
const CHOSEN: [&str; 7] =
    ["password", "_password", "_auth", "auth", "npmAuthIdent", "client_secret", "client-secret"];

pub fn check(path: &Path, place: &Place, audit: &mut Audit) {
    let Some(tree) = audit.parse(path, place.format) else { return };
    let mut flag = "";
    for (mut keys, value) in leaves(&tree) {
        let key = keys.last().copied().unwrap_or_default();
        let is_among =
            |names: &[&str], key: &str| names.iter().any(|name| name.eq_ignore_ascii_case(key));
        let secret = match place.keys {
            Keys::All => Secret::new(value, Origin::Issued),
            // gcloud's own client secret is the same for everyone.
            Keys::Issued(issued) if key == "client_secret" && issued.contains(&"refresh_token") => {
                None
            }
            Keys::Issued(_) if is_among(&CHOSEN, key) => Secret::new(value, Origin::Chosen),
            Keys::Issued(issued) if is_among(issued, key) => Secret::new(value, Origin::Issued),
            // A table of tokens by host.
            Keys::Issued(issued)
                if key.contains('.') && keys.iter().any(|key| is_among(issued, key)) =>
            {
                Secret::new(value, Origin::Issued)
            }
            Keys::Issued(_) => Secret::in_url(value),
            Keys::SettingsUnder(parts) if !keys.iter().any(|key| parts.contains(key)) => None,
            _ if key == "args" => in_argument(std::mem::replace(&mut flag, value), value),
            _ => Secret::in_setting(key, value),
        };
        let Some(secret) = secret else { continue };
        if place.format == Format::Lines {
            keys.push(value);
        }
        let is_heroku = place.format == Format::Netrc
            && keys.first().is_some_and(|machine| machine.ends_with("heroku.com"));
        let (category, what) =
            if is_heroku { (Category::Paas, "Heroku token") } else { (place.category, place.what) };
        audit.exposed(category, path, &keys, what, secret);
    }
}

/// `--api-key=VALUE`, `NAME=VALUE`, `Header: VALUE`, or a value after its flag.
fn in_argument<'a>(before: &str, argument: &'a str) -> Option<Secret<'a>> {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    match argument
        .split_once('=')
        .or_else(|| argument.split_once(": "))
        .filter(|(name, value)| is_name(name) && !value.trim_matches('=').is_empty())
    {
        Some((name, value)) => Secret::in_setting(name, value),
        None if argument.starts_with('-') => None,
        None => Secret::in_setting(
            if before.starts_with("--") && !before.contains('=') { before } else { "" },
            argument,
        ),
    }
}
