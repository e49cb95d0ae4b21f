//! A network that passes everything but notifications.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::progress::asleep;
use crate::stack::{BRISK, Stack};

const NOTIFICATION: u8 = b'A';

async fn link(mut client: TcpStream, port: u16, losing: Arc<AtomicBool>) -> io::Result<()> {
    let mut server = TcpStream::connect(("127.0.0.1", port)).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((mut requests, mut to_client), (mut replies, mut to_server)) =
        (client.split(), server.split());
    let pass_replies = async {
        loop {
            let (kind, length) = (replies.read_u8().await?, replies.read_u32().await?);
            let mut body = vec![0; length as usize - 4];
            replies.read_exact(&mut body).await?;
            if kind != NOTIFICATION || !losing.load(Ordering::SeqCst) {
                to_client.write_all(&[&[kind][..], &length.to_be_bytes(), &body].concat()).await?;
            }
        }
    };
    tokio::select! {
        ended = tokio::io::copy(&mut requests, &mut to_server) => ended.map(drop),
        ended = pass_replies => ended,
    }
}

#[tokio::test]
async fn an_unheard_trial_means_polling_only_until_one_is_heard() {
    let stack = Stack::with_config(BRISK).await;
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url =
        format!("postgres://postgres@{}/postgres?sslmode=disable", listener.local_addr().unwrap());
    let losing = Arc::new(AtomicBool::new(true));
    let (port, switch) = (stack.postgres.port(), losing.clone());
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(link(client, port, switch.clone()));
        }
    });
    let relay = stack.relay_with(&["--database-url", &url]);
    relay.wait_for_stderr("a trial notification did not arrive").await.unwrap();
    stack.send("orders", 1..=1, "null").await;
    stack.drained().await;

    losing.store(false, Ordering::SeqCst);
    asleep(&stack).await;
    stack.send("orders", 2..=2, "null").await;
    stack.drained().await;
    assert_eq!(stack.waiting("orders").await, [1, 2]);
    assert!(!relay.stderr().contains("pooler"), "{}", relay.stderr());
}
