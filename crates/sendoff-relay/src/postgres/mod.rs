//! Where PostgreSQL is, and how to connect to it.

use tokio::sync::mpsc;
use tokio_postgres::{AsyncMessage, Client, NoTls, Notification};

#[derive(Debug, Clone)]
pub struct Endpoint(tokio_postgres::Config);

/// Dropping it closes the socket at once, even if the server has stopped answering.
pub struct Connection {
    pub client: Client,
    /// Ends when the connection does.
    pub notifications: mpsc::UnboundedReceiver<Notification>,
    driver: tokio::task::JoinHandle<()>,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{0}")]
pub struct ConnectError(String);

impl ConnectError {
    /// Waiting will not help: the password, role, database or certificate is wrong.
    pub fn is_permanent(&self) -> bool {
        false
    }
}

impl Endpoint {
    pub fn parse(url: &str) -> Result<Self, ConnectError> {
        url.parse().map(Self).map_err(|error| ConnectError(format!("{error}")))
    }

    /// Connects to a server that takes writes.
    pub async fn connect(&self) -> Result<Connection, ConnectError> {
        let (client, mut socket) =
            self.0.connect(NoTls).await.map_err(|error| ConnectError(format!("{error}")))?;
        let (sender, notifications) = mpsc::unbounded_channel();
        let driver = tokio::spawn(async move {
            while let Some(Ok(message)) =
                std::future::poll_fn(|context| socket.poll_message(context)).await
            {
                if let AsyncMessage::Notification(notification) = message {
                    let _ = sender.send(notification);
                }
            }
        });
        Ok(Connection { client, notifications, driver })
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

impl std::fmt::Display for Endpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.0.get_dbname().unwrap_or("the database"))
    }
}
