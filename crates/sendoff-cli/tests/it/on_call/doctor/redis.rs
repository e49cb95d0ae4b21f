//! The checks of a Redis destination.

use sendoff_testbed::{BullMq, Cluster, Sentinels, Worker, eventually};

use super::{doctor, healthy, take_snapshots};
use crate::stack::Stack;

#[tokio::test]
async fn unsafe_settings_are_found_with_either_info_or_config() {
    let stack = Stack::start().await;
    let set = async |name, value: &str| stack.ask::<()>(&["CONFIG", "SET", name, value]).await;
    doctor(&stack, &[]).await.finds(&["persistence"], &["appendonly yes"]);

    set("maxmemory-policy", "volatile-lru").await;
    stack.ask::<()>(&["SETRANGE", "ballast", "45000000", "x"]).await;
    let info: redis::InfoDict = stack.ask(&["INFO", "memory"]).await;
    let used: u64 = info.get("used_memory").unwrap();
    set("maxmemory", &(used * 10 / 9).to_string()).await;
    doctor(&stack, &[])
        .await
        .finds(&["eviction", "memory", "persistence"], &["volatile-lru", "% of its maxmemory"]);

    let url = format!("redis://managed:hunter2@127.0.0.1:{}", stack.redis.port());
    let without = async |commands: &[&str]| {
        stack
            .ask::<()>(
                &[&["ACL", "SETUSER", "managed", "on", ">hunter2", "~*", "+@all"], commands]
                    .concat(),
            )
            .await;
        doctor(&stack, &["--redis-url", &url]).await
    };
    without(&["-config", "-time"])
        .await
        .finds(&["eviction", "memory"], &[])
        .lists("unchecked", &["persistence"]);
    without(&["-info"])
        .await
        .finds(&["eviction", "persistence"], &[])
        .lists("unchecked", &["memory"]);
    let report = without(&["-info", "-config", "-time", "-client"]).await;
    report.is_clean().lists("unchecked", &["eviction", "memory", "persistence", "clock"]);

    set("maxmemory-policy", "noeviction").await;
    set("maxmemory", &(used * 2).to_string()).await;
    stack.ask::<()>(&["DEL", "ballast"]).await;
    set("appendonly", "yes").await;
    let report = without(&["-config", "-time"]).await;
    report.is_clean().lists("passed", &["eviction", "memory", "persistence"]);
    assert!(report.checks("unchecked").is_empty(), "{:#}", report.0);

    let report = doctor(&stack, &["--redis-url", &url.replace("hunter2", "hunter3")]).await;
    assert!(!report.finds(&["connection"], &["password"]).0.to_string().contains("hunter3"));
}

#[tokio::test]
async fn the_documented_acl_passes_and_still_shows_a_missing_worker() {
    let stack = healthy().await;
    let manual = include_str!("../../../../../../docs/redis.md");
    let acl = manual[manual.find("ACL SETUSER sendoff on").unwrap()..].split("```").next().unwrap();
    stack.ask::<()>(&Vec::from_iter(acl.split_whitespace())).await;
    let allow = async |rule| stack.ask::<()>(&["ACL", "SETUSER", "sendoff", rule]).await;
    let url = format!("redis://sendoff:PASSWORD@127.0.0.1:{}", stack.redis.port());
    let flags = ["--redis-url", &url];
    doctor(&stack, &flags).await.is_clean();

    allow("-xadd").await;
    doctor(&stack, &flags).await.finds(&["rights"], &["~bull:* +xadd\""]);
    allow("+xadd").await;
    allow("resetkeys").await;
    doctor(&stack, &flags).await.finds(&["rights"], &["NOPERM", "~bull:*"]);
    allow("~bull:*").await;

    stack.send("emails", 1..=1, "{}").await;
    let _relay = stack.relay_with(&flags);
    stack.drained().await;
    doctor(&stack, &flags).await.finds(&["worker"], &[]);
    let _worker = Worker::start(BullMq::V6, &stack.redis.url(), "emails").await.unwrap();
    eventually("a stalled check", async || {
        stack.ask(&["EXISTS", "bull:emails:stalled-check"]).await
    })
    .await;
    doctor(&stack, &flags).await.is_clean().lists("passed", &["worker"]);
}

#[tokio::test]
async fn every_primary_of_a_cluster_and_the_one_that_sentinels_name_is_checked() {
    let (mut stack, cluster, sentinels) =
        tokio::join!(Stack::start(), Cluster::start(), Sentinels::start());
    let (cluster, sentinels) = (cluster.unwrap(), sentinels.unwrap());
    let flags = ["--redis-url", &sentinels.url()];
    doctor(&stack, &flags).await.finds(&["persistence"], &["sentinel:jobs"]);
    for node in cluster.nodes.iter().chain(&sentinels.nodes) {
        take_snapshots(node).await;
    }
    doctor(&stack, &flags).await.is_clean().lists("passed", &["eviction"]);
    doctor(&stack, &["--redis-url", &sentinels.nodes[1].url()])
        .await
        .finds(&["connection"], &["replica"]);

    stack.config =
        "[relay]\ntimeout = '2s'\n[queues.tagged]\nprefix = '{b}'\n[queues.plain]\n".into();
    cluster.nodes[1]
        .ask::<()>(&["CONFIG", "SET", "maxmemory-policy", "allkeys-lru"])
        .await
        .unwrap();
    let node = format!("node 127.0.0.1:{}", cluster.nodes[1].port());
    for url in [cluster.url(), cluster.nodes[0].url()] {
        doctor(&stack, &["--redis-url", &url])
            .await
            .finds(&["connection", "eviction"], &["queue plain", "hash tag", &node]);
    }
    cluster.nodes[1].freeze().unwrap();
    let report = doctor(&stack, &["--redis-url", &cluster.url(), "--only", "tagged"]).await;
    report.lists("passed", &["eviction"]);
    assert!(
        report.0["findings"].to_string().contains(&format!("{node}: no answer")),
        "{:#}",
        report.0
    );
}
