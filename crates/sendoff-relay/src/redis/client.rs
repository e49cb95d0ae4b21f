//! Runs scripts on whichever server holds their keys.

use std::sync::Arc;
use std::time::Duration;

use redis::{Cmd, Value};

use super::endpoint::Topology;
use super::node::Node;
use super::sentinel::Sentinels;
use super::{Endpoint, RedisFault};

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
    route: Route,
}

enum Route {
    Server(Arc<Node>),
    Sentinel(Sentinels),
}

impl Redis {
    pub fn new(endpoint: Endpoint, timeout: Duration) -> Self {
        let access = endpoint.access.clone();
        let route = match &endpoint.topology {
            Topology::Server(address) => {
                Route::Server(Arc::new(Node::new(address.clone(), access, timeout)))
            }
            Topology::Cluster { seeds } => {
                Route::Server(Arc::new(Node::new(seeds[0].clone(), access, timeout)))
            }
            Topology::Sentinel { sentinels, primary, login } => {
                Route::Sentinel(Sentinels::new(sentinels, primary, login.clone(), access, timeout))
            }
        };
        Self { endpoint, route }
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

    /// The `maxmemory-policy`, or `None` if this user may not ask.
    pub async fn eviction_policy(&self) -> Result<Option<String>, RedisFault> {
        match &self.route {
            Route::Server(node) => node.eviction_policy().await,
            Route::Sentinel(sentinels) => {
                sentinels.on_primary(|node| async move { node.eviction_policy().await }).await
            }
        }
    }

    async fn call(&self, command: &Cmd) -> Result<Value, RedisFault> {
        match &self.route {
            Route::Server(node) => node.call(command).await,
            Route::Sentinel(sentinels) => {
                sentinels.on_primary(|node| async move { node.call(command).await }).await
            }
        }
    }
}
