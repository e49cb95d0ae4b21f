use anyhow::Result;
use sendoff_testbed::Proxy;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

/// A proxy, and the two ends of one connection through it.
async fn link() -> Result<(Proxy, TcpStream, TcpStream)> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let proxy = Proxy::start(listener.local_addr()?.port()).await?;
    let client = TcpStream::connect(("127.0.0.1", proxy.port())).await?;
    Ok((proxy, client, listener.accept().await?.0))
}

async fn rest_of(stream: &mut TcpStream) -> Result<String> {
    let mut text = String::new();
    stream.read_to_string(&mut text).await?;
    Ok(text)
}

/// A round trip through the proxy's task, after which it has seen what was written before.
async fn reply_passes(server: &mut TcpStream, client: &mut TcpStream) -> Result<()> {
    server.write_u8(7).await?;
    assert_eq!(client.read_u8().await?, 7);
    Ok(())
}

#[tokio::test]
async fn a_request_passes_while_its_reply_is_dropped() -> Result<()> {
    let (proxy, mut client, mut server) = link().await?;
    reply_passes(&mut server, &mut client).await?;
    proxy.drop_replies(true);
    client.write_u8(1).await?;
    assert_eq!(server.read_u8().await?, 1);
    server.write_all(b"reply").await?;
    drop(server);
    assert_eq!(rest_of(&mut client).await?, "");
    Ok(())
}

#[tokio::test]
async fn a_held_request_arrives_on_release_after_its_client_has_gone() -> Result<()> {
    let (proxy, mut client, mut server) = link().await?;
    proxy.hold_requests(true);
    client.write_all(b"late").await?;
    reply_passes(&mut server, &mut client).await?;
    assert!(server.try_read(&mut [0]).is_err(), "it arrived while held");
    drop(client);
    proxy.hold_requests(false);
    assert_eq!(rest_of(&mut server).await?, "late");
    Ok(())
}

#[tokio::test]
async fn a_cut_closes_both_ends_and_forgets_held_requests() -> Result<()> {
    let (proxy, mut client, mut server) = link().await?;
    proxy.hold_requests(true);
    client.write_all(b"never").await?;
    reply_passes(&mut server, &mut client).await?;
    proxy.cut();
    assert_eq!(rest_of(&mut server).await?, "");
    assert!(client.read_u8().await.is_err());
    Ok(())
}

#[tokio::test]
async fn refusing_closes_new_connections_only() -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let proxy = Proxy::start(listener.local_addr()?.port()).await?;
    let mut client = TcpStream::connect(("127.0.0.1", proxy.port())).await?;
    let (mut server, _) = listener.accept().await?;
    proxy.refuse(true);
    let mut refused = TcpStream::connect(("127.0.0.1", proxy.port())).await?;
    assert_eq!(rest_of(&mut refused).await?, "");
    reply_passes(&mut server, &mut client).await?;
    assert_eq!(proxy.connections(), 2);
    Ok(())
}
