//! `sendoff dev`

mod children;
mod postgres;
mod programs;

use std::net::{Ipv4Addr, TcpListener};
use std::process::{Command, ExitCode, Stdio};

use miette::{IntoDiagnostic, WrapErr, miette};
use sendoff_relay::config::Flags;
use serde_json::json;
use tokio::net::TcpStream;

use self::children::Children;
use crate::{logging, output, signals};

#[derive(clap::Args)]
pub struct Dev {
    /// PostgreSQL's port [default: a free one]
    #[arg(long, value_name = "PORT")]
    postgres_port: Option<u16>,

    /// Redis's port [default: a free one]
    #[arg(long, value_name = "PORT")]
    redis_port: Option<u16>,

    /// The dashboard's port [default: a free one]
    #[arg(long, value_name = "PORT")]
    port: Option<u16>,

    /// Give the URLs as JSON
    #[arg(long)]
    json: bool,
}

impl Dev {
    pub async fn run(self, flags: Flags) -> miette::Result<ExitCode> {
        let shutdown = signals::shutdown_token()?;
        let mut children = Children::new()?;
        let outcome = shutdown.run_until_cancelled(self.serve(flags, &mut children)).await;
        children.stop().await;
        outcome.unwrap_or(Ok(())).map(|()| ExitCode::SUCCESS)
    }

    async fn serve(self, flags: Flags, children: &mut Children) -> miette::Result<()> {
        let (postgres, redis) = (programs::postgres()?, programs::redis()?);
        // Held together, so that the three differ.
        let claims = [claim(self.postgres_port)?, claim(self.redis_port)?, claim(self.port)?];
        let [postgres_port, redis_port, port] = claims.map(|(port, _)| port);

        let mut server = Command::new(redis);
        server.args([
            "--bind",
            "127.0.0.1",
            "--port",
            &redis_port.to_string(),
            "--appendonly",
            "yes",
            "--save",
            "",
        ]);
        children.start_logged("Redis", server.current_dir(children.folder()))?;
        let database_url = postgres::start(&postgres, postgres_port, children).await?;
        children.wait_for(async || listens(redis_port).await).await?;
        let redis_url = format!("redis://127.0.0.1:{redis_port}");

        // A config file may name real servers, so none is used unless it is asked for.
        let config = flags.config.unwrap_or_else(|| "/dev/null".into());
        let mut relay = Command::new(std::env::current_exe().into_diagnostic()?);
        relay
            .args([
                "relay",
                "--source",
                "default",
                "--listen",
                &format!("127.0.0.1:{port}"),
                "--config",
            ])
            .arg(config);
        relay.envs(logging::as_variables());
        relay.env("DATABASE_URL", &database_url).env("REDIS_URL", &redis_url).stdout(Stdio::null());
        children.start("the relay", &mut relay)?;
        children.wait_for(async || listens(port).await).await?;

        let dashboard = format!("http://127.0.0.1:{port}");
        let words = format!(
            "export DATABASE_URL={database_url}\nexport REDIS_URL={redis_url}\n\n\
             # Dashboard: {dashboard}\n# Try it:    sendoff send emails welcome '{{\"user\": 1}}'\n\
             # Ctrl-C stops the servers and deletes their data."
        );
        let urls = json!({ "database_url": database_url, "redis_url": redis_url, "dashboard_url": dashboard });
        output::answer(self.json, &words, urls)?;
        Err(children.first_exit().await)
    }
}

fn claim(port: Option<u16>) -> miette::Result<(u16, TcpListener)> {
    let port = port.unwrap_or(0);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
        miette!(help = "choose another, or leave the flag out", "cannot use port {port}: {error}")
    })?;
    Ok((
        listener.local_addr().into_diagnostic().wrap_err("cannot find a free port")?.port(),
        listener,
    ))
}

async fn listens(port: u16) -> bool {
    TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.is_ok()
}
