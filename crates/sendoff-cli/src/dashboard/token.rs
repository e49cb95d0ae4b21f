//! The token, and the sessions that it signs. Every relay with the same token accepts them.

use std::time::{Duration, SystemTime};

use ring::hmac;

pub const SESSION: Duration = Duration::from_secs(12 * 3600);

pub struct Token {
    key: hmac::Key,
    text: String,
}

impl Token {
    pub fn new(text: &str) -> Self {
        Self { key: hmac::Key::new(hmac::HMAC_SHA256, text.as_bytes()), text: text.into() }
    }

    pub fn is(&self, given: &str) -> bool {
        self.same(given.trim(), &self.text)
    }

    /// A cookie's value. It does not hold the token.
    pub fn new_session(&self) -> String {
        self.session(now() + SESSION.as_secs())
    }

    pub fn signed(&self, session: &str) -> bool {
        let end = session.split_once('.').and_then(|(end, _)| end.parse().ok());
        end.is_some_and(|end| end > now() && self.same(session, &self.session(end)))
    }

    fn session(&self, end: u64) -> String {
        let tag = hmac::sign(&self.key, format!("session until {end}").as_bytes());
        let hex: String = tag.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        format!("{end}.{hex}")
    }

    /// In constant time.
    fn same(&self, given: &str, wanted: &str) -> bool {
        let tag = hmac::sign(&self.key, wanted.as_bytes());
        hmac::verify(&self.key, given.as_bytes(), tag.as_ref()).is_ok()
    }
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
