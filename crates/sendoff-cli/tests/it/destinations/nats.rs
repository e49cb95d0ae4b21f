use async_nats::jetstream::stream::{Config, DiscardPolicy};
use async_nats::jetstream::{self, Context};
use futures_util::{StreamExt, TryStreamExt};
use sendoff_testbed::Nats;

use super::scene::{Received, Scene, Target, assert_in_order};

pub fn stream(name: &str) -> Config {
    Config { name: name.into(), subjects: vec![format!("{name}.>")], ..Config::default() }
}

async fn context(server: &Nats) -> Context {
    jetstream::new(async_nats::connect(server.url()).await.unwrap())
}

impl Target for Nats {
    async fn start() -> Self {
        let server = Nats::start("max_payload: 65536").await.unwrap();
        context(&server).await.create_stream(stream("orders")).await.unwrap();
        server
    }

    fn settings(&self) -> String {
        format!("type = 'nats'\nurl = '{}'", self.url())
    }

    async fn received(&mut self) -> Vec<Received> {
        let stream = context(self).await.get_stream("orders").await.unwrap();
        let count = stream.cached_info().state.messages as usize;
        let consumer = jetstream::consumer::pull::Config {
            ack_policy: jetstream::consumer::AckPolicy::Explicit,
            max_ack_pending: -1,
            ..Default::default()
        };
        let messages = stream.create_consumer(consumer).await.unwrap().messages().await.unwrap();
        let received = messages.take(count).map_ok(|message| {
            let headers = message.headers.iter().flat_map(|headers| headers.iter());
            let headers: std::collections::BTreeMap<_, _> =
                headers.map(|(name, values)| (name.to_string(), values[0].to_string())).collect();
            Received {
                id: headers["Nats-Msg-Id"].clone(),
                topic: headers["sendoff-topic"].clone(),
                key: headers.get("sendoff-key").cloned(),
                payload: String::from_utf8(message.payload.to_vec()).unwrap(),
                headers,
            }
        });
        received.try_collect().await.unwrap()
    }

    async fn go_down(&mut self) {
        self.stop().await.unwrap();
    }

    async fn come_back(&mut self) {
        self.restart().await.unwrap();
    }

    async fn poison(&mut self) -> String {
        format!("\"{}\"", "x".repeat(65_500))
    }
}

conformance!(Nats);

#[tokio::test]
async fn a_message_waits_for_its_stream_and_for_room_in_it() {
    let mut scene = Scene::<Nats>::start().await;
    scene.configure("subject = '{topic}'", "retry = ['20ms']");
    scene.sql("select sendoff.send('orders', topic, '1') from unnest('{late.a,late.b}'::text[]) as topic").await;
    let _relay = scene.relay();
    scene.until("select bool_and(coalesce(last_error, '') like 'no stream takes%') from sendoff.messages").await;

    let context = context(&scene.target).await;
    let small = Config { max_messages: 1, discard: DiscardPolicy::New, ..stream("late") };
    let mut late = context.create_stream(small).await.unwrap();
    scene.until("select count(*) = 1 from sendoff.messages where state = 'pending' and last_error like '%maximum messages%'").await;
    context.update_stream(stream("late")).await.unwrap();
    scene.drained().await;
    assert_eq!((scene.count("delivered").await, late.info().await.unwrap().state.messages), (2, 2));
}

#[tokio::test]
async fn illegal_subjects_and_messages_too_large_for_the_stream_are_refused() {
    let mut scene = Scene::<Nats>::start().await;
    scene.configure("subject = '{topic}'", "");
    let small = Config { max_message_size: 200, ..stream("orders") };
    context(&scene.target).await.update_stream(small).await.unwrap();
    for topic in ["orders.a b", "orders.*", "orders.>", "orders..a", "$orders.a", "orders.fine"] {
        scene.client.query("select sendoff.send('orders', $1, '1')", &[&topic]).await.unwrap();
    }
    scene.sql("select sendoff.send('orders', 'orders.large', to_json(repeat('x', 300)))").await;
    let _relay = scene.deliver().await;
    let dead = |why| {
        format!(
            "select count(*) from sendoff.messages where state = 'dead' and last_error like '%{why}%'"
        )
    };
    assert_eq!(scene.value::<i64>(&dead("cannot be a NATS subject")).await, 5);
    assert_eq!(scene.value::<i64>(&dead("too large for the stream")).await, 1);
    assert_eq!(scene.first_copies(1).await[0].topic, "orders.fine");
}

#[tokio::test]
async fn a_messages_headers_cannot_steer_the_stream() {
    let mut scene = Scene::<Nats>::start().await;
    let headers = r#"{"Nats-Expected-Stream": "other", "nats-rollup": "all", "x-a": "b"}"#;
    scene.sql(&format!("select sendoff.send('orders', 't', '1', headers => '{headers}')")).await;
    let _relay = scene.deliver().await;
    let names: Vec<_> = scene.first_copies(1).await.remove(0).headers.into_keys().collect();
    assert_eq!(names, ["Nats-Msg-Id", "sendoff-topic", "x-a"]);
}

#[tokio::test]
async fn a_frozen_server_times_out_and_the_stream_drops_the_second_copies() {
    let mut scene = Scene::<Nats>::start().await;
    scene.configure("timeout = '1s'", "");
    scene.send_keyed(1..=5, "n % 5").await;
    let _relay = scene.deliver().await;
    scene.target.process().freeze().unwrap();
    scene.send_keyed(6..=20, "n % 5").await;
    scene.stalled("orders", "within 1s").await;
    scene.target.process().thaw().unwrap();
    scene.drained().await;
    assert_in_order(&scene.target.received().await, 20, 5);
}
