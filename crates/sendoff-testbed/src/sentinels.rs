//! A Redis primary, its replica, and three sentinels that are quick to fail over.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::redis::Redis;
use crate::wait::Deadline;

/// The replica logs in as a user of its own, so that its link can be cut and nothing else.
const NODE_ARGUMENTS: &str = "--user replication on >replication +@all ~* &* \
    --masteruser replication --masterauth replication \
    --repl-diskless-sync-delay 0 --replica-announce-ip 127.0.0.1";

/// Freeze, kill and restart any of them through its [`Redis`].
pub struct Sentinels {
    /// The first starts as the primary. A restarted one comes back empty, in the role that it began with.
    pub nodes: Vec<Redis>,
    pub sentinels: Vec<Redis>,
}

impl Sentinels {
    /// The name under which the sentinels know the primary.
    pub const NAME: &str = "jobs";

    /// Returns once a failover can succeed.
    pub async fn start() -> Result<Self> {
        let node = || Redis::builder().args(NODE_ARGUMENTS.split(' '));
        let primary = node().start().await?;
        let port = primary.port().to_string();
        let replica = node().args(["--replicaof", "127.0.0.1", &port]).start().await?;
        let mut all = Self { nodes: vec![primary, replica], sentinels: Vec::new() };
        // A sentinel looks for replicas at once, and then only every ten seconds.
        all.replicated(0).await?;
        let name = Self::NAME;
        let config = format!(
            "sentinel monitor {name} 127.0.0.1 {port} 2\n\
             sentinel down-after-milliseconds {name} 1500\n\
             sentinel failover-timeout {name} 3000\n\
             sentinel announce-ip 127.0.0.1\n"
        );
        for _ in 0..3 {
            all.sentinels.push(Redis::builder().sentinel(config.clone()).start().await?);
        }
        all.settled().await?;
        Ok(all)
    }

    /// The URL for the relay.
    pub fn url(&self) -> String {
        let hosts: Vec<_> =
            self.addresses().iter().map(|(host, port)| format!("{host}:{port}")).collect();
        format!("redis+sentinel://{}/{}", hosts.join(","), Self::NAME)
    }

    pub fn addresses(&self) -> Vec<(&'static str, u16)> {
        self.sentinels.iter().map(|sentinel| ("127.0.0.1", sentinel.port())).collect()
    }

    /// What to pass to ioredis's constructor.
    pub fn ioredis_options(&self) -> serde_json::Value {
        let address = |(host, port)| serde_json::json!({ "host": host, "port": port });
        let sentinels: Vec<_> = self.addresses().into_iter().map(address).collect();
        serde_json::json!({ "sentinels": sentinels, "name": Self::NAME })
    }

    /// The index in `nodes` of the primary, by the first sentinel that answers.
    pub async fn primary_index(&self) -> Result<usize> {
        let question = ["SENTINEL", "GET-MASTER-ADDR-BY-NAME", Self::NAME];
        let deadline = Deadline::start();
        loop {
            for sentinel in &self.sentinels {
                let answer = sentinel.ask::<(String, u16)>(&question);
                if let Ok(Ok((_, port))) =
                    tokio::time::timeout(Duration::from_secs(1), answer).await
                {
                    let index = self.nodes.iter().position(|node| node.port() == port);
                    return index.context("the sentinels name a stranger");
                }
            }
            deadline.pause("a sentinel that answers").await?;
        }
    }

    pub async fn primary(&self) -> Result<&Redis> {
        Ok(&self.nodes[self.primary_index().await?])
    }

    /// Waits until the sentinels name the node at `index`.
    pub async fn promoted(&self, index: usize) -> Result<()> {
        let deadline = Deadline::start();
        while self.primary_index().await? != index {
            deadline.pause("a failover").await?;
        }
        Ok(())
    }

    /// Waits until the other node has all that the one at `primary` has now.
    pub async fn replicated(&self, primary: usize) -> Result<()> {
        self.nodes[primary].replicated_to(&self.nodes[1 - primary]).await
    }

    /// Stops replication. The sentinels still see the replica, and promote it for the next 15 seconds.
    pub async fn cut_replica_off(&self) -> Result<()> {
        let primary = self.primary().await?;
        primary.ask::<()>(&["ACL", "SETUSER", "replication", "off"]).await?;
        primary.ask(&["CLIENT", "KILL", "TYPE", "replica"]).await
    }

    /// Undoes [`Self::cut_replica_off`]. Both nodes must answer.
    pub async fn reconnect_replica(&self) -> Result<()> {
        for node in &self.nodes {
            node.ask::<()>(&["ACL", "SETUSER", "replication", "on"]).await?;
        }
        Ok(())
    }

    /// Waits until each sentinel knows the others and the replica, and sees a healthy primary.
    pub async fn settled(&self) -> Result<()> {
        let deadline = Deadline::start();
        for sentinel in &self.sentinels {
            loop {
                let state: HashMap<String, String> =
                    sentinel.ask(&["SENTINEL", "MASTER", Self::NAME]).await?;
                let has = |field: &str, value: &str| state.get(field).is_some_and(|v| v == value);
                if has("num-other-sentinels", "2")
                    && has("num-slaves", "1")
                    && has("flags", "master")
                {
                    break;
                }
                deadline.pause("the sentinels to meet").await?;
            }
        }
        Ok(())
    }
}
