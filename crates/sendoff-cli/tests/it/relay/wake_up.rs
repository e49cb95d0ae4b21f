//! Writers ring for a sleeping relay, and only for one.

use futures_util::{StreamExt, stream};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio_postgres::{AsyncMessage, Client, NoTls, Notification};

use super::interruption::relay_is_blocked;
use crate::stack::{Stack, numbers, send};

/// Neither the safety poll nor a lease round comes within a test.
const NO_TIMERS: &str = "[relay]\npoll_interval = '1h'\nlease = '1h'\ntimeout = '2s'\n";
const LOCK_CLASS: i32 = 1_936_027_236;

fn sleepers_locks() -> String {
    format!(
        "from pg_locks where locktype = 'advisory' and classid = {LOCK_CLASS} and objid < 16 \
         and mode = 'ExclusiveLock' and granted"
    )
}

async fn locks_held(stack: &Stack, count: usize) {
    stack.until(&format!("select count(*) = {count} {}", sleepers_locks())).await;
}

async fn deliver(stack: &Stack, queue: &str, n: i32) {
    stack.send(queue, n..=n, "null").await;
    stack.drained().await;
}

async fn open_transaction(stack: &Stack, queue: &str, n: i32) -> Client {
    let writer = stack.postgres.client().await.unwrap();
    writer.batch_execute("begin").await.unwrap();
    send(&writer, queue, n..=n, "null").await;
    writer
}

/// Listens on the relays' channel.
struct Ear(Client, UnboundedReceiver<Notification>);

impl Ear {
    async fn new(stack: &Stack) -> Self {
        let (client, mut driver) =
            tokio_postgres::connect(&stack.postgres.url(), NoTls).await.unwrap();
        let (sender, heard) = unbounded_channel();
        tokio::spawn(async move {
            let mut messages = stream::poll_fn(|context| driver.poll_message(context));
            while let Some(Ok(message)) = messages.next().await {
                if let AsyncMessage::Notification(notification) = message {
                    let _ = sender.send(notification);
                }
            }
        });
        client.batch_execute("listen sendoff; listen barrier").await.unwrap();
        Self(client, heard)
    }

    /// The queues rung for since the last call. Notifications come in commit order, so none is still on its way.
    async fn rings(&mut self) -> Vec<String> {
        self.0.batch_execute("notify barrier").await.unwrap();
        let mut queues = Vec::new();
        loop {
            let notification = self.1.recv().await.unwrap();
            if notification.channel() == "barrier" {
                return queues;
            } else if !notification.payload().starts_with(':') {
                queues.push(notification.payload().to_owned());
            }
        }
    }
}

#[tokio::test]
async fn a_sleeping_relay_is_woken_for_a_new_queue_and_a_known_one() {
    let stack = Stack::with_config(NO_TIMERS).await;
    let mut ear = Ear::new(&stack).await;
    let _relay = stack.relay();
    for n in 1..=5 {
        locks_held(&stack, 16).await;
        deliver(&stack, "orders", n).await;
        assert_eq!(ear.rings().await, ["orders"]);
    }
    assert_eq!(stack.waiting("orders").await, numbers(1..=5));
}

#[tokio::test]
async fn the_owner_is_woken_whichever_of_two_relays_holds_the_lock() {
    let stack = Stack::with_config(NO_TIMERS).await;
    let _relays = (stack.relay(), stack.relay());
    stack.until("select count(*) = 2 from sendoff.relays").await;
    for n in 1..=2 {
        for queue in 0..24 {
            locks_held(&stack, 16).await;
            deliver(&stack, &format!("q{queue}"), n).await;
        }
    }
    assert_eq!(stack.value::<i64>("select count(distinct owner) from sendoff.queues").await, 2);
    assert_eq!(stack.waiting("q23").await, [1, 2]);
}

#[tokio::test]
async fn a_new_queues_writer_in_flight_while_the_relay_starts_is_found() {
    let stack = Stack::with_config(NO_TIMERS).await;
    let writer = open_transaction(&stack, "orders", 1).await;
    let _relay = stack.relay();
    locks_held(&stack, 15).await;
    stack.until("exists (select from sendoff.relays)").await;
    writer.batch_execute("commit").await.unwrap();

    stack.drained().await;
    assert_eq!(stack.waiting("orders").await, [1]);
}

#[tokio::test]
async fn writers_do_not_notify_while_the_relay_is_absent_or_awake() {
    let stack = Stack::with_config(NO_TIMERS).await;
    let mut ear = Ear::new(&stack).await;
    stack.send("orders", 1..=1, "null").await;
    let writer = open_transaction(&stack, "orders", 4).await;
    let _relay = stack.relay();
    locks_held(&stack, 15).await;
    deliver(&stack, "orders", 2).await;
    deliver(&stack, "orders", 3).await;
    writer.batch_execute("commit").await.unwrap();

    stack.drained().await;
    assert_eq!(stack.waiting("orders").await, numbers(1..=4));
    assert_eq!(ear.rings().await, [""; 0]);
}

#[tokio::test]
async fn overlapping_writers_keep_the_relay_awake_and_it_sleeps_again_later() {
    let stack = Stack::with_config(NO_TIMERS).await;
    let mut ear = Ear::new(&stack).await;
    let _relay = stack.relay();
    locks_held(&stack, 16).await;
    let slow = open_transaction(&stack, "orders", 3).await;

    // It stands for the next writer, and gets the lock at the moment when the relay lets go.
    let next = stack.postgres.client().await.unwrap();
    let lock = format!("select pg_advisory_lock_shared({LOCK_CLASS}, sendoff.bell('orders'))");
    let (locked, ()) = tokio::join!(next.batch_execute(&lock), async {
        relay_is_blocked(&stack).await;
        deliver(&stack, "orders", 1).await;
        stack.until("not exists (select from pg_locks where not granted)").await;
    });
    locked.unwrap();
    deliver(&stack, "orders", 2).await;
    assert_eq!(ear.rings().await, ["orders"]);

    slow.batch_execute("commit").await.unwrap();
    drop(next);
    locks_held(&stack, 16).await;
    deliver(&stack, "orders", 4).await;
    assert_eq!(ear.rings().await, ["orders", "orders"]);
    assert_eq!(stack.waiting("orders").await, numbers(1..=4));
}

#[tokio::test]
async fn with_notify_off_the_safety_poll_delivers() {
    let stack = Stack::with_config("[relay]\npoll_interval = '200ms'\nlease = '1h'").await;
    let _relay = stack.relay();
    locks_held(&stack, 16).await;
    deliver(&stack, "orders", 1).await;
    let mut ear = Ear::new(&stack).await;
    stack.sql("set sendoff.notify = off").await;
    deliver(&stack, "orders", 2).await;
    stack.sql("reset sendoff.notify; update sendoff.settings set notify = false").await;
    deliver(&stack, "orders", 3).await;

    assert_eq!(ear.rings().await, [""; 0]);
    assert_eq!(stack.waiting("orders").await, [1, 2, 3]);
}

#[tokio::test]
async fn messages_sent_while_the_listening_backend_is_gone_and_after_arrive() {
    let stack = Stack::with_config(NO_TIMERS).await;
    let relay = stack.relay();
    locks_held(&stack, 16).await;
    deliver(&stack, "orders", 1).await;
    let mut ear = Ear::new(&stack).await;

    // Frozen, so that the gap lasts as long as the test needs.
    relay.freeze().unwrap();
    stack.sql(&format!("select pg_terminate_backend(pid) {} group by pid", sleepers_locks())).await;
    locks_held(&stack, 0).await;
    stack.send("orders", 2..=2, "null").await;
    stack.send("brand-new", 1..=1, "null").await;
    relay.thaw().unwrap();
    stack.drained().await;
    assert_eq!(ear.rings().await, [""; 0]);

    locks_held(&stack, 16).await;
    deliver(&stack, "orders", 3).await;
    assert_eq!(ear.rings().await, ["orders"]);
    assert_eq!(stack.waiting("orders").await, [1, 2, 3]);
    assert_eq!(stack.waiting("brand-new").await, [1]);
}

#[tokio::test]
async fn a_frozen_relays_locks_are_freed() {
    let stack = Stack::with_config(NO_TIMERS).await;
    let relay = stack.relay();
    locks_held(&stack, 16).await;
    deliver(&stack, "orders", 1).await;
    relay.freeze().unwrap();
    locks_held(&stack, 0).await;
    let mut ear = Ear::new(&stack).await;
    stack.send("orders", 2..=2, "null").await;
    assert_eq!(ear.rings().await, [""; 0]);

    relay.thaw().unwrap();
    stack.drained().await;
    assert_eq!(stack.waiting("orders").await, [1, 2]);
}
