//! A private RabbitMQ node, with a port mapper of its own.

use std::process::Command;

use anyhow::Result;

use crate::port::Port;
use crate::private_ca::PrivateCa;
use crate::process::Process;
use crate::programs::{self, Program, output_of};
use crate::scratch::Scratch;

/// Killed and removed on drop. It has one user and one vhost, and listens with and without TLS.
pub struct RabbitMq {
    // Declared first, so that they end before their folder is removed.
    node: Option<Process>,
    _epmd: Process,
    dir: Scratch,
    program: Program,
    amqp: Port,
    amqps: Port,
    distribution: Port,
    epmd: Port,
}

impl RabbitMq {
    pub const PASSWORD: &str = "carr0t-S3CRET";
    pub const MAX_MESSAGE_SIZE: usize = 65_536;

    pub async fn start() -> Result<Self> {
        let program = tokio::task::spawn_blocking(programs::rabbitmq).await??;
        let dir = Scratch::under(&std::env::temp_dir(), "rabbitmq")?;
        let (amqp, amqps) = (Port::reserve()?, Port::reserve()?);
        let (distribution, epmd) = (Port::reserve()?, Port::reserve()?);
        let ca = PrivateCa::new("rabbitmq")?;
        std::fs::write(dir.path().join("ca.crt"), ca.certificate())?;
        ca.issue("server", &["127.0.0.1"])?.write(dir.path(), "server")?;
        let (at, password, size) = (dir.path().display(), Self::PASSWORD, Self::MAX_MESSAGE_SIZE);
        let config = format!(
            "listeners.tcp.1 = 127.0.0.1:{}\nlisteners.ssl.1 = 127.0.0.1:{}\n\
             ssl_options.certfile = {at}/server.crt\nssl_options.keyfile = {at}/server.key\n\
             ssl_options.verify = verify_none\ndistribution.listener.interface = 127.0.0.1\n\
             default_user = relay\ndefault_pass = {password}\ndefault_vhost = shop\n\
             max_message_size = {size}\n",
            amqp.number, amqps.number
        );
        std::fs::write(dir.path().join("rabbitmq.conf"), config)?;
        // Left to itself, Erlang starts one that listens everywhere and never ends.
        let mut mapper = program.sibling("epmd").command();
        let _epmd = Process::spawn(mapper.args([
            "-address",
            "127.0.0.1",
            "-port",
            &epmd.number.to_string(),
        ]))?;
        let mut server = Self { node: None, _epmd, dir, program, amqp, amqps, distribution, epmd };
        server.restart().await?;
        Ok(server)
    }

    /// Kills it, and starts it on the same ports with the same data.
    pub async fn restart(&mut self) -> Result<()> {
        self.node = None;
        let node = Process::spawn(self.command("rabbitmq-server")?)?;
        self.node.insert(node).wait_for_stdout("Server startup complete").await
    }

    pub fn port(&self) -> u16 {
        self.amqp.number
    }

    /// `port` is its own, or a proxy's.
    pub fn url_at(port: u16) -> String {
        format!("amqp://relay:{}@127.0.0.1:{port}/shop", Self::PASSWORD)
    }

    pub fn tls_url(&self) -> String {
        Self::url_at(self.amqps.number).replacen("amqp", "amqps", 1)
    }

    pub fn ca_file(&self) -> String {
        self.dir.path().join("ca.crt").display().to_string()
    }

    /// While on, it blocks connections that publish.
    pub async fn memory_alarm(&self, on: bool) -> Result<()> {
        let mut command = self.command("rabbitmqctl")?;
        command.args(["set_vm_memory_high_watermark", if on { "0" } else { "0.6" }]);
        tokio::task::spawn_blocking(move || output_of(&mut command)).await?.map(drop)
    }

    fn command(&self, name: &str) -> Result<Command> {
        const ERLANG: &str = "+S 2 +sbwt none +sbwtdcpu none +sbwtdio none -start_epmd false \
                              -kernel inet_dist_use_interface {127,0,0,1}";
        let path = [self.program.dir(), "/usr/bin".as_ref(), "/bin".as_ref()];
        let dir = self.dir.path();
        let mut command = self.program.sibling(name).command();
        (command.env_clear().current_dir(dir))
            .env("PATH", std::env::join_paths(path)?)
            .env("HOME", dir)
            .env("LANG", "C.UTF-8")
            .env("ERL_AFLAGS", ERLANG)
            .env("ERL_EPMD_ADDRESS", "127.0.0.1")
            .env("ERL_EPMD_PORT", self.epmd.number.to_string())
            .env("RABBITMQ_DIST_PORT", self.distribution.number.to_string())
            .env("RABBITMQ_NODENAME", "sendoff@localhost")
            .env("RABBITMQ_CONFIG_FILE", dir.join("rabbitmq.conf"))
            .env("RABBITMQ_ENABLED_PLUGINS_FILE", dir.join("plugins"))
            .env("RABBITMQ_MNESIA_BASE", dir.join("data"))
            .env("RABBITMQ_LOG_BASE", dir)
            .env("RABBITMQ_LOGS", "-");
        Ok(command)
    }
}
