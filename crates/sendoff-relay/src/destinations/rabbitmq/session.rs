//! One connection to RabbitMQ, and its channels.

use std::error::Error;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use lapin::options::ConfirmSelectOptions;
use lapin::tcp::RustlsConnector;
use lapin::uri::{AMQPScheme, AMQPUri};
use lapin::{AsyncTcpStream, Channel, Connection, ConnectionProperties};

use super::Settings;

pub(super) struct Session {
    connection: Connection,
    /// A batch has a channel to itself, since one bad message closes it.
    idle: Mutex<Vec<Channel>>,
    abandoned: AtomicBool,
}

impl Session {
    pub async fn open(settings: &Settings) -> Result<Self, String> {
        let tls = match settings.uri.scheme {
            AMQPScheme::AMQP => None,
            AMQPScheme::AMQPS => {
                let config = settings.tls.client_config().map_err(|error| error.to_string())?;
                Some(RustlsConnector::from(config))
            }
        };
        let connection = connect(settings, tls).await.map_err(|error| {
            std::iter::successors(error.source(), |&cause| cause.source())
                .find_map(|cause| settings.tls.explain_cause(cause))
                .unwrap_or_else(|| error.to_string())
        })?;
        Ok(Self { connection, idle: Mutex::default(), abandoned: false.into() })
    }

    pub fn is_alive(&self) -> bool {
        self.connection.status().connected() && !self.abandoned.load(Ordering::Relaxed)
    }

    pub fn is_blocked(&self) -> bool {
        self.connection.status().blocked()
    }

    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }

    pub async fn take_channel(&self) -> lapin::Result<Channel> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        if let Some(channel) = idle.filter(|channel| channel.status().connected()) {
            return Ok(channel);
        }
        let channel = self.connection.create_channel().await?;
        channel.confirm_select(ConfirmSelectOptions::default()).await?;
        Ok(channel)
    }

    pub fn give_back(&self, channel: Channel) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(channel);
    }
}

async fn connect(settings: &Settings, tls: Option<RustlsConnector>) -> lapin::Result<Connection> {
    let (runtime, within) = (lapin::runtime::default_runtime()?, settings.timeout);
    let (reactor, tokio) = (runtime.clone(), tokio::runtime::Handle::current());
    let dial = async move |uri: AMQPUri, _| {
        let (reactor, tls) = (reactor.clone(), tls.clone());
        let stream = async move {
            let (host, port) = (uri.authority.host, uri.authority.port);
            let address = reactor.to_socket_addrs((host.clone(), port));
            let stream = AsyncTcpStream::connect(&reactor, address).await?;
            match tls {
                Some(tls) => stream.into_rustls(&tls, &host).await,
                None => Ok(stream),
            }
        };
        // lapin dials on a thread of its own, which would outlive a caller that gave up.
        let dialled = tokio.spawn(async move { tokio::time::timeout(within, stream).await? });
        Ok(dialled.await.map_err(io::Error::other)??)
    };
    let properties = ConnectionProperties::default().with_connection_name("sendoff".into());
    Connection::connector(settings.uri.clone(), runtime, dial, properties).await
}
