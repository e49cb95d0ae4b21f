//! `{ sql = … }`, on PostgreSQL.

use serde_json::Value;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{Client, Config, SimpleQueryMessage};
use tokio_postgres_rustls::MakeRustlsConnect;
use url::Url;

use super::is_loopback;
use crate::{Error, HookError};

/// What ORMs add to a URL, and PostgreSQL does not know.
const IGNORED: [&str; 5] = ["schema", "pgbouncer", "connection_limit", "pool_timeout", "sslaccept"];

pub struct Sql {
    text: String,
    config: Config,
}

impl Sql {
    pub fn new(text: String, url: &str) -> Result<Self, Error> {
        let mut url = url.trim().replace("sslmode=verify-full", "sslmode=require");
        if let Ok(mut parsed) = Url::parse(&url) {
            let pairs = parsed.query().unwrap_or_default().split('&');
            let kept: Vec<_> = pairs
                .filter(|pair| !IGNORED.contains(&pair.split('=').next().unwrap_or(pair)))
                .collect();
            let kept = kept.join("&");
            parsed.set_query(Some(kept.as_str()).filter(|query| !query.is_empty()));
            url = parsed.into();
        }
        let mut config: Config = url.parse().map_err(|_| {
            Error::misuse(
                "this is not a PostgreSQL URL",
                "write it as postgres://user:password@127.0.0.1/database",
            )
        })?;
        // TLS here always checks the certificate, which a development server's would fail.
        if config.get_ssl_mode() == SslMode::Prefer {
            config.ssl_mode(SslMode::Disable);
        }
        Ok(Self { text, config })
    }

    pub(super) fn is_local(&self) -> bool {
        self.config.get_hostaddrs().iter().all(|address| address.is_loopback())
            && self
                .config
                .get_hosts()
                .iter()
                .all(|host| !matches!(host, Host::Tcp(name) if !is_loopback(name)))
    }

    pub(super) async fn execute(&self) -> Result<(), HookError> {
        self.connect().await?.batch_execute(&self.text).await.map_err(describe)
    }

    /// One row is an object of its columns. Any other number of rows is a list of those.
    pub(super) async fn observe(&self) -> Result<Value, HookError> {
        let query = format!(
            "select to_json(observed.*) from (\n{}\n) as observed",
            self.text.trim().trim_end_matches(';')
        );
        let mut rows = Vec::new();
        for message in self.connect().await?.simple_query(&query).await.map_err(describe)? {
            if let SimpleQueryMessage::Row(row) = message {
                rows.push(serde_json::from_str(row.try_get(0)?.unwrap_or("null"))?);
            }
        }
        Ok(<[Value; 1]>::try_from(rows).map_or_else(Value::Array, |[row]| row))
    }

    async fn connect(&self) -> Result<Client, HookError> {
        let tls = MakeRustlsConnect::new(crate::tls::CONFIG.clone());
        let (client, connection) = self.config.connect(tls).await.map_err(describe)?;
        tokio::spawn(connection);
        Ok(client)
    }
}

fn describe(error: tokio_postgres::Error) -> HookError {
    error
        .as_db_error()
        .map_or_else(|| crate::error::root_cause(&error), |server| server.message().into())
        .into()
}
