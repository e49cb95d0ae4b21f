//! A Redis URL, parsed.

#[derive(Clone)]
pub struct Endpoint {
    pub(super) client: redis::Client,
}

/// Never quotes the URL, which may hold a password.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{problem}")]
pub struct BadUrl {
    pub problem: String,
    #[help]
    pub help: String,
}

impl Endpoint {
    pub fn parse(url: &str) -> Result<Self, BadUrl> {
        redis::Client::open(url.trim()).map(|client| Self { client }).map_err(|_| BadUrl {
            problem: "this is not a Redis URL".into(),
            help: "write it as redis://[user:password@]host[:port][/database]".into(),
        })
    }
}

/// Names the data that the URL leads to, without credentials.
impl std::fmt::Display for Endpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let info = self.client.get_connection_info();
        write!(f, "{}/{}", info.addr(), info.redis_settings().db())
    }
}

impl std::fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self}")
    }
}
