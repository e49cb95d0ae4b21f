//! Reading a handler's reply to its end. A server may keep the connection open although we ask it not to.

use std::io;

use httparse::Status::Complete;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader, copy, sink};

const MOST_HEAD_BYTES: usize = 64 * 1024;
const MOST_BODY_BYTES: u64 = 1 << 20;

pub async fn status(mut stream: impl AsyncRead + Unpin) -> io::Result<u16> {
    let mut received = Vec::new();
    loop {
        let mut headers = [httparse::EMPTY_HEADER; 256];
        let mut response = httparse::Response::new(&mut headers);
        match (response.parse(&received).map_err(io::Error::other)?, response.code) {
            (Complete(length), Some(100..200)) => drop(received.drain(..length)),
            (Complete(_), Some(status @ (204 | 304))) => return Ok(status),
            (Complete(length), Some(status)) => {
                let header = |name: &str| {
                    let found = response
                        .headers
                        .iter()
                        .find(|header| header.name.eq_ignore_ascii_case(name));
                    found.map(|header| String::from_utf8_lossy(header.value).trim().to_lowercase())
                };
                let is_chunked =
                    header("transfer-encoding").is_some_and(|coding| coding.ends_with("chunked"));
                let declared = header("content-length").and_then(|length| length.parse().ok());
                let body = BufReader::new(received[length..].chain(stream).take(MOST_BODY_BYTES));
                // A handler may send its status first, and still be at work until the body ends.
                let _ = if is_chunked {
                    skip_chunks(body).await
                } else {
                    skip(body, declared.unwrap_or(u64::MAX)).await
                };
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

async fn skip(body: impl AsyncRead + Unpin, bytes: u64) -> io::Result<()> {
    copy(&mut body.take(bytes), &mut sink()).await.map(drop)
}

async fn skip_chunks(mut body: impl AsyncBufRead + Unpin) -> io::Result<()> {
    loop {
        let mut line = Vec::new();
        body.read_until(b'\n', &mut line).await?;
        match httparse::parse_chunk_size(&line) {
            Ok(Complete((_, size @ 1..))) => skip(&mut body, size.saturating_add(2)).await?,
            _ => return Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use tokio::io::{AsyncWriteExt, duplex};

    use super::status;

    #[tokio::test]
    async fn a_reply_ends_with_its_body_on_a_connection_that_stays_open() {
        let chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\n0\r\n\r\n\r\n";
        for (reply, expected) in [
            ("HTTP/1.1 204 No Content\r\n\r\n", Some(204)),
            (
                "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 400 No\r\ncontent-length: 2\r\n\r\nno",
                Some(400),
            ),
            ("HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\no", None),
            (&format!("{chunked}0\r\n\r\n"), Some(200)),
            (chunked, None),
        ] {
            let (mut server, client) = duplex(1024);
            server.write_all(reply.as_bytes()).await.unwrap();
            assert_eq!(status(client).now_or_never().map(Result::unwrap), expected, "{reply}");
        }
    }
}
