//! A Redis Cluster of three primaries, the last of which has a replica.

use anyhow::{Context, Result};

use crate::port::free_port;
use crate::redis::Redis;
use crate::wait::Deadline;

const NODE_ARGUMENTS: &str = "--cluster-enabled yes --cluster-node-timeout 2000 \
    --cluster-announce-ip 127.0.0.1 --cluster-require-full-coverage no \
    --cluster-replica-validity-factor 0 --repl-diskless-sync-delay 0";
const SLOTS: [[&str; 2]; 3] = [["0", "5460"], ["5461", "10922"], ["10923", "16383"]];

/// Needs Redis 7 or later.
pub struct Cluster {
    /// `nodes[3]` starts as the replica of `nodes[2]`.
    pub nodes: Vec<Redis>,
}

impl Cluster {
    /// For each of the three primaries, a hash tag that starts on it.
    pub const TAGS: [&str; 3] = ["{b}", "{c}", "{a}"];

    pub async fn start() -> Result<Self> {
        let mut nodes: Vec<Redis> = Vec::new();
        for index in 0..4 {
            let bus = free_port()?.to_string();
            let node =
                Redis::builder().args(NODE_ARGUMENTS.split(' ')).args(["--cluster-port", &bus]);
            let node = node.start().await?;
            if let Some([first, last]) = SLOTS.get(index) {
                node.ask::<()>(&["CLUSTER", "ADDSLOTSRANGE", first, last]).await?;
                node.ask::<()>(&["CLUSTER", "SET-CONFIG-EPOCH", &(index + 1).to_string()]).await?;
            }
            for other in &nodes {
                let port = node.port().to_string();
                other.ask::<()>(&["CLUSTER", "MEET", "127.0.0.1", &port, &bus]).await?;
            }
            nodes.push(node);
        }
        let deadline = Deadline::start();
        let replicate = ["CLUSTER", "REPLICATE", &id(&nodes[2]).await?];
        while nodes[3].ask::<()>(&replicate).await.is_err() {
            deadline.pause("the nodes to meet").await?;
        }
        for node in &nodes {
            while !is_ready(node).await? {
                deadline.pause("the cluster to form").await?;
            }
        }
        nodes[2].replicated_to(&nodes[3]).await?;
        Ok(Self { nodes })
    }

    /// With every node as a seed.
    pub fn url(&self) -> String {
        let hosts: Vec<_> =
            self.nodes.iter().map(|node| format!("127.0.0.1:{}", node.port())).collect();
        format!("redis+cluster://{}", hosts.join(","))
    }

    /// Opens the move of a tag's slot between two of the first three nodes, and carries a few keys over.
    pub async fn begin_move(&self, tag: &str, from: usize, to: usize) -> Result<()> {
        let (source, target) = (&self.nodes[from], &self.nodes[to]);
        let slot = self.slot(tag).await?;
        target.ask::<()>(&["CLUSTER", "SETSLOT", &slot, "IMPORTING", &id(source).await?]).await?;
        source.ask::<()>(&["CLUSTER", "SETSLOT", &slot, "MIGRATING", &id(target).await?]).await?;
        carry(&slot, source, target, "10").await.map(drop)
    }

    pub async fn finish_move(&self, tag: &str, from: usize, to: usize) -> Result<()> {
        let (source, target) = (&self.nodes[from], &self.nodes[to]);
        let slot = self.slot(tag).await?;
        while carry(&slot, source, target, "1000").await? {}
        let owner = id(target).await?;
        for node in [target, source] {
            node.ask::<()>(&["CLUSTER", "SETSLOT", &slot, "NODE", &owner]).await?;
        }
        Ok(())
    }

    async fn slot(&self, tag: &str) -> Result<String> {
        let node = self.nodes.first().context("no node")?;
        Ok(node.ask::<u16>(&["CLUSTER", "KEYSLOT", tag]).await?.to_string())
    }
}

async fn id(node: &Redis) -> Result<String> {
    node.ask(&["CLUSTER", "MYID"]).await
}

async fn is_ready(node: &Redis) -> Result<bool> {
    let info: String = node.ask(&["CLUSTER", "INFO"]).await?;
    let nodes: String = node.ask(&["CLUSTER", "NODES"]).await?;
    Ok(info.contains("cluster_state:ok")
        && info.contains("slots_ok:16384")
        && nodes.contains("slave"))
}

/// Returns whether there were any keys left to carry.
async fn carry(slot: &str, source: &Redis, target: &Redis, most: &str) -> Result<bool> {
    let keys: Vec<String> = source.ask(&["CLUSTER", "GETKEYSINSLOT", slot, most]).await?;
    if !keys.is_empty() {
        let port = target.port().to_string();
        let mut migrate = vec!["MIGRATE", "127.0.0.1", &port, "", "0", "60000", "KEYS"];
        migrate.extend(keys.iter().map(String::as_str));
        source.ask::<()>(&migrate).await?;
    }
    Ok(!keys.is_empty())
}
