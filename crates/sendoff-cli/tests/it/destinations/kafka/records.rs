use super::super::scene::Scene;
use super::{Cluster, PARTITIONS, mocked};

/// The hash of the Java client's partitioner.
fn murmur2(bytes: &[u8]) -> i32 {
    const M: u32 = 0x5bd1_e995;
    let (words, tail) = bytes.as_chunks::<4>();
    let mut hash = 0x9747_b28c ^ bytes.len() as u32;
    for word in words {
        let mixed = u32::from_le_bytes(*word).wrapping_mul(M);
        hash = hash.wrapping_mul(M) ^ (mixed ^ (mixed >> 24)).wrapping_mul(M);
    }
    if !tail.is_empty() {
        let rest = tail.iter().rev().fold(0, |rest, byte| (rest << 8) | u32::from(*byte));
        hash = (hash ^ rest).wrapping_mul(M);
    }
    hash = (hash ^ (hash >> 13)).wrapping_mul(M);
    (hash ^ (hash >> 15)) as i32
}

#[tokio::test]
async fn keys_land_in_the_partition_that_the_java_client_chooses() {
    // The values that Kafka's own tests expect.
    let known = ["21", "foobar", "a-little-bit-long-string", "abc"];
    let hashes = known.map(|key| murmur2(key.as_bytes()));
    assert_eq!(hashes, [-973932308, -790332482, -985981536, 479470107]);

    let scene = Scene::<Cluster>::start().await;
    scene.send_keyed(1..=100, "repeat('é', n % 3) || repeat('k', n % 4) || n").await;
    scene.send_keyed(1..=10, "''").await;
    let _relay = scene.deliver().await;
    let records = scene.target.read("orders");
    assert_eq!(records.len(), 110);
    for (partition, record) in records {
        let key = record.key.unwrap();
        assert_eq!(partition, (murmur2(key.as_bytes()) & i32::MAX) % PARTITIONS, "{key:?}");
    }
}

#[tokio::test]
async fn a_message_cannot_leave_the_templates_prefix_or_forge_our_headers() {
    let mut scene = mocked(1).await;
    scene.configure("topic = 'shop.{queue}.{topic}'", "");
    scene
        .sql(
            r#"select sendoff.send('orders', topic, '{}'::text, 'k', headers => '{"Sendoff-Id": "forged"}')
               from unnest(array['../x', 'a b', '{queue}', 'é', repeat('x', 240), 'paid']) as topic"#,
        )
        .await;
    let _relay = scene.deliver().await;
    let refused = "select count(*) from sendoff.messages \
                   where state = 'dead' and last_error like '%cannot be a Kafka topic%'";
    assert_eq!(scene.value::<i64>(refused).await, 5);
    let records = scene.target.read("shop.orders.paid");
    assert_eq!(records.len(), 1);
    assert_eq!(Vec::from_iter(records[0].1.headers.keys()), ["sendoff-id", "sendoff-topic"]);
}

#[tokio::test]
async fn a_queue_whose_name_no_topic_can_have_waits_for_a_template() {
    let mut scene = mocked(1).await;
    scene.configure("", "[queues.'new orders']\ndestination = 'there'");
    scene.send("new orders", 1..=1, "{}").await;
    let _relay = scene.relay();
    scene.stalled("new orders", "set `topic`").await;
    assert_eq!(scene.count("pending").await, 1);
}
