//! Tells a secret from a placeholder or a plain setting, and what may be said of it.

use sha2::{Digest, Sha256};

/// How tokens begin, and what they are.
const PREFIXES: &[(&[&str], &str)] = &[
    (&["npm_"], "npm token"),
    (&["pypi-"], "PyPI token"),
    (&["rubygems_"], "RubyGems key"),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], "GitHub token"),
    (&["glpat-"], "GitLab token"),
    (&["sk-"], "AI provider's key"),
    (&["sk_live_", "sk_test_", "rk_live_"], "Stripe key"),
    (&["whsec_"], "webhook secret"),
    (&["xoxb-", "xoxp-"], "Slack token"),
    (&["AIza"], "Google API key"),
    (&["hf_"], "Hugging Face token"),
    (&["pul-"], "Pulumi token"),
    (&["HRKU-"], "Heroku token"),
];
const PLACEHOLDERS: &[&str] = &[
    "changeme",
    "placeholder",
    "todo",
    "null",
    "none",
    "undefined",
    "true",
    "false",
    "example",
    "redacted",
];
/// A name that ends in one of these says something about a secret, and does not hold it.
const ABOUT: &[&str] = &[
    "file",
    "path",
    "dir",
    "url",
    "uri",
    "endpoint",
    "name",
    "id",
    "type",
    "ttl",
    "expiry",
    "expires",
    "expiration",
    "length",
    "in",
    "at",
    "arn",
    "sock",
    "header",
    "enabled",
    "limit",
    "command",
    "helper",
    "env",
    "var",
    "timeout",
    "seconds",
    "host",
    "rounds",
];

/// It has no `Debug`, `Display` or `Serialize`, and gives its value to no one.
pub struct Secret<'a> {
    value: &'a str,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// A service issued it.
    Issued,
    /// A password, or something that holds one.
    Chosen,
    /// Only its looks can tell.
    Unknown,
}

impl<'a> Secret<'a> {
    /// `None` for a placeholder.
    pub fn new(value: &'a str, origin: Origin) -> Option<Self> {
        let value = value.trim();
        let value = ["Bearer ", "bearer ", "token "]
            .iter()
            .find_map(|word| value.strip_prefix(word))
            .unwrap_or(value);
        (!is_placeholder(value)).then_some(Self { value, origin })
    }

    /// For a variable or a setting that may be anything: by its value's looks, a password in its URL, or its name.
    pub fn in_setting(name: &str, value: &'a str) -> Option<Self> {
        let whole = Self::new(value, Origin::Unknown)?;
        if whole.issuer().is_some() {
            return Some(whole);
        }
        if whole.value.contains("://") {
            return Self::in_url(whole.value);
        }
        if whole.value.contains("PRIVATE KEY-----") {
            return Some(Self { origin: Origin::Issued, ..whole });
        }
        let origin = origin_by_name(name)?;
        let is_path = ["./", "../", "~/"].iter().any(|start| whole.value.starts_with(start))
            || whole.value.starts_with('/') && whole.value.contains('.');
        let is_number = origin != Origin::Chosen
            && whole.value.len() < 12
            && whole.value.parse::<f64>().is_ok();
        (!is_path && !is_number).then_some(Self { origin, ..whole })
    }

    /// The password of `scheme://user:password@host`, or a token in the user's place.
    pub fn in_url(url: &'a str) -> Option<Self> {
        let rest = url.split_once("://")?.1;
        let authority = rest.split(['/', '?', '#']).next()?;
        let in_query = || {
            let pairs = rest.split_once('?')?.1.split('&').filter_map(|pair| pair.split_once('='));
            pairs.into_iter().find_map(|(name, value)| Self::new(value, origin_by_name(name)?))
        };
        let Some((login, _)) = authority.rsplit_once('@') else { return in_query() };
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let token = Self::new(user, Origin::Chosen).filter(|user| user.issuer().is_some());
        token.or_else(|| Self::new(password, Origin::Chosen))
    }

    pub fn issuer(&self) -> Option<&'static str> {
        issuer(self.value)
    }

    /// A hash of something that a person may have chosen could be used to guess it.
    pub fn fingerprint(&self) -> Option<String> {
        let unguessable = match self.origin {
            _ if self.issuer().is_some() => true,
            Origin::Issued => self.value.len() >= 16,
            Origin::Unknown => looks_random(self.value),
            Origin::Chosen => false,
        };
        unguessable.then(|| {
            Sha256::digest(self.value)[..4].iter().map(|byte| format!("{byte:02x}")).collect()
        })
    }
}

/// A key's name as it may be shown. Of a URL only the host is left, and nothing that could be a secret.
pub fn label(key: &str, secret: &Secret) -> String {
    let key = match key.split_once("//") {
        Some((_, rest)) => rest
            .rsplit('@')
            .next()
            .and_then(|rest| rest.split(['/', '?']).next())
            .unwrap_or_default(),
        None => key,
    };
    let is_a_name = |c: char| c.is_alphanumeric() || " _-.:@/".contains(c);
    let has_a_token =
        key.split(['/', ':', ' ', '.']).any(|part| issuer(part).is_some() || looks_random(part));
    let is_safe = key.len() <= 80
        && key.chars().all(is_a_name)
        && !has_a_token
        && !key.contains(secret.value);
    if is_safe { key.into() } else { "(not shown)".into() }
}

/// Whether a setting of this name holds a secret, and of which origin.
pub fn origin_by_name(name: &str) -> Option<Origin> {
    let mut spaced = String::new();
    for (character, before) in name.chars().zip([' '].into_iter().chain(name.chars())) {
        spaced.extend((character.is_uppercase() && before.is_lowercase()).then_some(' '));
        spaced.push(character.to_ascii_lowercase());
    }
    let words: Vec<_> =
        spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    let ends =
        |wanted: &[&str]| words.iter().any(|word| wanted.iter().any(|end| word.ends_with(end)));
    if ABOUT.contains(words.last()?) || has(&["public", "publishable"]) {
        None
    } else if ends(&["password", "passwd", "passphrase"])
        || has(&["pass"])
        || (words.len() > 1 && has(&["pwd"]))
    {
        Some(Origin::Chosen)
    } else if words.last() == Some(&"auth") || has(&["authorization"]) {
        // Often `user:password` in base64.
        Some(Origin::Chosen)
    } else if words.starts_with(&["aws"]) && has(&["secret", "token"]) {
        Some(Origin::Issued)
    } else {
        let is_key = words.len() > 1
            && words.last() == Some(&"key")
            && !has(&["cache", "partition", "primary", "sort", "routing", "gpg"]);
        (is_key || ends(&["secret", "token", "apikey"]) || has(&["credentials", "pat"]))
            .then_some(Origin::Unknown)
    }
}

fn issuer(value: &str) -> Option<&'static str> {
    let is_a_token = |rest: &str| {
        rest.len() >= 20 && rest.chars().all(|c| c.is_ascii_alphanumeric() || "_-+/=.".contains(c))
    };
    let fits = |prefix: &&str| value.strip_prefix(prefix).is_some_and(is_a_token);
    // npm's own variables, such as npm_config_registry, begin as its tokens do.
    let is_npm_variable = value.starts_with("npm_") && value[4..].contains('_');
    PREFIXES
        .iter()
        .find(|(prefixes, _)| !is_npm_variable && prefixes.iter().any(fits))
        .map(|(_, issuer)| *issuer)
}

/// Long, and changing between digits, capitals and small letters more often than words do.
fn looks_random(value: &str) -> bool {
    let class = |c: char| (c.is_ascii_digit(), c.is_ascii_uppercase());
    let classes: Vec<_> = value.chars().filter(char::is_ascii_alphanumeric).map(class).collect();
    let changes = classes.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let is_hex = value.len() >= 32 && value.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || "_-+/=.".contains(c));
    is_hex || is_plain && classes.len() >= 24 && changes * 5 >= classes.len() * 2
}

fn is_placeholder(value: &str) -> bool {
    let lower = value.to_lowercase();
    let is_between = |start, end| value.starts_with(start) && value.ends_with(end);
    let is_variable =
        |name: &str| name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let words: Vec<_> = lower.split(['_', '-', ' ']).collect();
    let tail = words.last().unwrap_or(&"");
    value.is_empty()
        || [("${", "}"), ("$(", ")"), ("{{", "}}"), ("{env:", "}"), ("<", ">"), ("%", "%")]
            .iter()
            .any(|(start, end)| is_between(*start, *end))
        || value.strip_prefix('$').is_some_and(is_variable)
        || ["op://", "encrypted:", "enc["].iter().any(|start| lower.starts_with(start))
        || PLACEHOLDERS.contains(&words.concat().as_str())
        || words.len() > 1
            && (words.contains(&"your") || words.contains(&"replace") || *tail == "here")
        || tail.len() >= 3 && tail.chars().all(|c| "x*.".contains(c))
}
