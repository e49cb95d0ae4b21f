//! One connection that all of a destination's queues share, with a deadline on each call.

use std::time::{Duration, Instant};

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Cmd, RedisError, Value};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::Endpoint;
use crate::message::clean;

/// A thousand queues that retry make one connection attempt in this time.
const RECONNECT_PAUSE: Duration = Duration::from_millis(250);

#[derive(Debug, Clone, thiserror::Error)]
pub enum RedisFault {
    /// The server cannot be reached or takes no writes.
    #[error("{0}")]
    Unavailable(String),
    /// The server is well, and refused this call.
    #[error("{code} {detail}")]
    Refused { code: String, detail: String },
}

pub struct Script {
    source: String,
    hash: String,
}

impl Script {
    pub fn new(parts: &[&str]) -> Self {
        let source = parts.concat();
        Self { hash: redis::Script::new(&source).get_hash().to_owned(), source }
    }
}

pub struct Redis {
    endpoint: Endpoint,
    timeout: Duration,
    link: Mutex<Link>,
}

#[derive(Default)]
struct Link {
    connection: Option<MultiplexedConnection>,
    /// Counts connections, so that a late failure on an old one does not close its successor.
    serial: u64,
    failure: Option<(Instant, RedisFault)>,
}

impl Redis {
    pub fn new(endpoint: Endpoint, timeout: Duration) -> Self {
        Self { endpoint, timeout, link: Mutex::default() }
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// Runs a script, which must be safe to run twice. `arguments` appends what follows the keys.
    pub async fn eval(
        &self,
        script: &Script,
        keys: &[&str],
        arguments: impl Fn(&mut Cmd),
    ) -> Result<Value, RedisFault> {
        let command = |name: &str, script: &str| {
            let mut command = redis::cmd(name);
            command.arg(script).arg(keys.len()).arg(keys);
            arguments(&mut command);
            command
        };
        match self.call(&command("EVALSHA", &script.hash)).await {
            Err(RedisFault::Refused { code, .. }) if code == "NOSCRIPT" => {
                self.call(&command("EVAL", &script.source)).await
            }
            result => result,
        }
    }

    /// The `maxmemory-policy`, or `None` if this user may not ask. INFO works where CONFIG is forbidden.
    pub async fn eviction_policy(&self) -> Result<Option<String>, RedisFault> {
        match self.call(redis::cmd("INFO").arg("memory")).await {
            Ok(info) => {
                let info: String = redis::from_redis_value(info).unwrap_or_default();
                Ok(info.lines().find_map(|line| line.strip_prefix("maxmemory_policy:")).map(clean))
            }
            Err(RedisFault::Refused { .. }) => Ok(None),
            Err(fault) => Err(fault),
        }
    }

    /// Tries once more if the connection turns out to have been closed, as idle ones often are.
    async fn call(&self, command: &Cmd) -> Result<Value, RedisFault> {
        let mut retried = false;
        loop {
            let (serial, mut connection) = self.connection().await?;
            let Ok(result) = timeout(self.timeout, command.query_async(&mut connection)).await
            else {
                self.close(serial).await;
                return Err(self.timed_out());
            };
            let error = match result {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            let broken = error.code().is_none();
            // The address of a demoted primary may already lead to its successor.
            if broken || error.code() == Some("READONLY") {
                self.close(serial).await;
            }
            if !broken || std::mem::replace(&mut retried, true) {
                return Err(classify(&error));
            }
        }
    }

    async fn connection(&self) -> Result<(u64, MultiplexedConnection), RedisFault> {
        let mut link = self.link.lock().await;
        if let Some(connection) = &link.connection {
            return Ok((link.serial, connection.clone()));
        }
        if let Some((_, fault)) =
            link.failure.as_ref().filter(|(when, _)| when.elapsed() < RECONNECT_PAUSE)
        {
            return Err(fault.clone());
        }
        let config =
            AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
        let connect = self.endpoint.client.get_multiplexed_async_connection_with_config(&config);
        let fault = match timeout(self.timeout, connect).await {
            Ok(Ok(connection)) => {
                *link = Link {
                    connection: Some(connection.clone()),
                    serial: link.serial + 1,
                    failure: None,
                };
                return Ok((link.serial, connection));
            }
            Ok(Err(error)) => RedisFault::Unavailable(clean(&error.to_string())),
            Err(_) => self.timed_out(),
        };
        link.failure = Some((Instant::now(), fault.clone()));
        Err(fault)
    }

    async fn close(&self, serial: u64) {
        let mut link = self.link.lock().await;
        if link.serial == serial {
            link.connection = None;
        }
    }

    fn timed_out(&self) -> RedisFault {
        RedisFault::Unavailable(format!("no answer within {:?}", self.timeout))
    }
}

fn classify(error: &RedisError) -> RedisFault {
    const UNAVAILABLE: [&str; 10] = [
        "ASK",
        "BUSY",
        "CLUSTERDOWN",
        "LOADING",
        "MASTERDOWN",
        "MISCONF",
        "NOAUTH",
        "NOREPLICAS",
        "OOM",
        "READONLY",
    ];
    let Some(code) = error.code() else {
        return RedisFault::Unavailable(clean(&error.to_string()));
    };
    let detail = error.detail().unwrap_or_default();
    // Where in the script it happened is of no use to an operator.
    let detail = clean(detail.split(" script: ").next().unwrap_or(detail));
    if UNAVAILABLE.contains(&code) {
        RedisFault::Unavailable(format!("{code} {detail}"))
    } else {
        RedisFault::Refused { code: clean(code), detail }
    }
}
