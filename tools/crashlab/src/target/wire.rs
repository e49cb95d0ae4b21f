//! HTTP/1.1 by hand, because no client lets us hold back a request's last byte.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsConnector;
use url::{Position, Url};

use super::{Answer, Delivery};

const MOST_HEAD_BYTES: usize = 64 * 1024;
const MOST_BODY_BYTES: usize = 1 << 20;
/// Lets the server accept each connection and read what it has, so that only the last byte is left to do.
const LINE_UP: Duration = Duration::from_millis(5);

pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

pub async fn connect(url: &Url, within: Duration) -> io::Result<Box<dyn Stream>> {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let connect = async {
        let stream =
            TcpStream::connect((host, url.port_or_known_default().unwrap_or_default())).await?;
        stream.set_nodelay(true)?;
        if url.scheme() == "http" {
            return Ok(Box::new(stream) as Box<dyn Stream>);
        }
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        Ok(Box::new(
            TlsConnector::from(Arc::new(crate::tls::CONFIG.clone())).connect(name, stream).await?,
        ))
    };
    timeout(within, connect).await?
}

/// Returns when all are sent. Dropping an answer hangs up.
pub async fn send_together(
    url: &Url,
    deliveries: &[Delivery],
    within: Duration,
) -> Vec<BoxFuture<'static, Answer>> {
    let prepare = async |delivery| {
        let (mut stream, mut request) = (connect(url, within).await?, request(url, delivery));
        let last = request.split_off(request.len() - 1);
        // A server may refuse a request and close before it has read it. Its answer still counts.
        let _ = timeout(within, write(&mut stream, &request)).await?;
        io::Result::Ok((stream, last))
    };
    let mut connections = join_all(deliveries.iter().map(prepare)).await;
    if connections.len() > 1 {
        sleep(LINE_UP).await;
    }
    for (stream, last) in connections.iter_mut().flatten() {
        let _ = timeout(within, write(stream, last)).await;
    }
    let answer = |connection: io::Result<(Box<dyn Stream>, _)>| {
        let status = async { status(connection?.0).await };
        status
            .map(|status| {
                status.map_or_else(|error| Answer::None(error.to_string()), Answer::Status)
            })
            .boxed()
    };
    connections.into_iter().map(answer).collect()
}

async fn write(stream: &mut Box<dyn Stream>, bytes: &[u8]) -> io::Result<()> {
    stream.write_all(bytes).await?;
    stream.flush().await
}

fn request(url: &Url, Delivery { headers, body }: &Delivery) -> Vec<u8> {
    let (path, host) = (
        &url[Position::BeforePath..Position::AfterQuery],
        &url[Position::BeforeHost..Position::AfterPort],
    );
    let mut head =
        format!("POST {path} HTTP/1.1\r\ncontent-length: {}\r\nconnection: close\r\n", body.len());
    if !headers.contains_key("host") {
        head += &format!("host: {host}\r\n");
    }
    if let Some(password) = url.password() {
        let login: Vec<u8> =
            percent_encoding::percent_decode_str(&format!("{}:{password}", url.username()))
                .collect();
        head += &format!(
            "authorization: Basic {}\r\n",
            base64::engine::general_purpose::STANDARD.encode(login)
        );
    }
    let lines = headers
        .iter()
        .flat_map(|(name, value)| [name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"]);
    [head.as_bytes()]
        .into_iter()
        .chain(lines)
        .chain([b"\r\n", body.as_bytes()])
        .flatten()
        .copied()
        .collect()
}

async fn status(mut stream: Box<dyn Stream>) -> io::Result<u16> {
    let mut received = Vec::new();
    loop {
        let mut headers = [httparse::EMPTY_HEADER; 256];
        let mut response = httparse::Response::new(&mut headers);
        match (response.parse(&received).map_err(io::Error::other)?, response.code) {
            (httparse::Status::Complete(length), Some(100..200)) => drop(received.drain(..length)),
            (httparse::Status::Complete(length), Some(status)) => {
                let declared = response
                    .headers
                    .iter()
                    .find(|header| header.name.eq_ignore_ascii_case("content-length"));
                let declared = declared
                    .and_then(|header| std::str::from_utf8(header.value).ok()?.trim().parse().ok());
                let left = declared
                    .unwrap_or(MOST_BODY_BYTES)
                    .min(MOST_BODY_BYTES)
                    .saturating_sub(received.len() - length);
                // A handler may send its status first, and still be at work until the body ends.
                let _ =
                    tokio::io::copy(&mut stream.take(left as u64), &mut tokio::io::sink()).await;
                return Ok(status);
            }
            _ if received.len() > MOST_HEAD_BYTES => {
                return Err(io::Error::other("its headers are over 64 KiB"));
            }
            _ if stream.read_buf(&mut received).await? == 0 => {
                return Err(io::Error::other("it closed the connection"));
            }
            _ => {}
        }
    }
}
