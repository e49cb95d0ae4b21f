//! Which source wins: a flag, then the environment, then the file.

use std::path::{Path, PathBuf};

use super::file::File;
use super::section::{Section, TOP_LEVEL};
use super::value::Value;
use super::{Config, ConfigError, Environment, destinations, names, queues, tables, tuning};
use crate::postgres;

const DEFAULT_FILE: &str = "sendoff.toml";

/// What the command line said. It has no `Debug`, as URLs hold passwords.
#[derive(Clone, Default)]
pub struct Flags {
    pub config: Option<PathBuf>,
    pub database_url: Option<String>,
    pub redis_url: Option<String>,
    /// Each is a list of patterns between commas.
    pub only: Vec<String>,
    /// A table's name, and the queue for its rows.
    pub table: Option<(String, String)>,
}

/// The three sources, not yet resolved.
pub struct Settings {
    flags: Flags,
    environment: Environment,
    file: File,
}

/// A file that was named must exist; `./sendoff.toml` need not.
pub fn load(flags: Flags, environment: Environment) -> Result<Settings, ConfigError> {
    let default = Path::new(DEFAULT_FILE);
    let path = (flags.config.as_deref())
        .or(environment.get("SENDOFF_CONFIG").map(Path::new))
        // A broken link is a file that was meant to be there.
        .or(default.symlink_metadata().is_ok().then_some(default));
    let file = path.map(File::read).transpose()?.unwrap_or_else(File::empty);
    Ok(Settings { flags, environment, file })
}

impl Settings {
    /// For commands that need PostgreSQL alone.
    pub fn database(&self) -> Result<postgres::Endpoint, ConfigError> {
        self.with_root(|root| self.read_database(root))
    }

    /// Everything, for the relay.
    pub fn config(&self) -> Result<Config, ConfigError> {
        self.with_root(|root| {
            let tuning = root.read("relay", tuning::read)?.unwrap_or_default();
            let only = self.read_only(root)?;
            let mut tables = root.read("tables", tables::read)?.unwrap_or_default();
            if let Some((name, queue)) = &self.flags.table {
                tables::add_from_flags(&mut tables, name, queue, &only)?;
            }
            let database = self.read_database(root)?;
            let redis = self
                .given(&self.flags.redis_url, "--redis-url", "REDIS_URL")
                .map(|(url, origin)| destinations::parse_url(url).map_err(|e| e.at(origin)));
            let destinations = destinations::read(root, redis.transpose()?)?;
            let queues = root
                .read("queues", |value| queues::read(value, &destinations))?
                .unwrap_or_default();
            Ok(Config { database, destinations, queues, only, tables, tuning })
        })
    }

    fn with_root<T>(
        &self,
        read: impl FnOnce(&Section) -> Result<T, ConfigError>,
    ) -> Result<T, ConfigError> {
        let Self { file, environment, .. } = self;
        let toml = &file.parse()?;
        read(&Value { file, environment, path: String::new(), toml }.section(TOP_LEVEL)?)
    }

    /// The value of the flag or else of the variable, and the name of the one that it came from.
    fn given<'a>(
        &'a self,
        flag: &'a Option<String>,
        flag_name: &'a str,
        variable: &'a str,
    ) -> Option<(&'a str, &'a str)> {
        let flag = flag.as_deref().map(|value| (value, flag_name));
        flag.or(self.environment.get(variable).map(|value| (value, variable)))
    }

    fn read_database(&self, root: &Section) -> Result<postgres::Endpoint, ConfigError> {
        let parse = |url: &str| {
            postgres::Endpoint::parse_with(url, &self.environment)
                .map_err(ConfigError::from_diagnostic)
        };
        if let Some((url, origin)) =
            self.given(&self.flags.database_url, "--database-url", "DATABASE_URL")
        {
            return parse(url).map_err(|error| error.at(origin));
        }
        if let Some(url) = root.get("database_url") {
            return url.parse(parse);
        }
        if let Some(endpoint) = postgres::Endpoint::from_variables(&self.environment) {
            return endpoint.map_err(ConfigError::from_diagnostic);
        }
        Err(ConfigError::new(
            "no database is given",
            "set DATABASE_URL, pass --database-url, or put database_url in sendoff.toml",
        ))
    }

    fn read_only(&self, root: &Section) -> Result<Vec<String>, ConfigError> {
        if !self.flags.only.is_empty() {
            return names::patterns(&self.flags.only.join(",")).map_err(|e| e.at("--only"));
        }
        let Some(only) = root.get("only") else { return Ok(Vec::new()) };
        match only.list() {
            Some(list) if list.is_empty() => Err(only.error(
                "the list is empty",
                "name some queues, or leave the setting out to serve them all",
            )),
            Some(list) => list.iter().map(|item| item.parse(names::pattern)).collect(),
            None => only.parse(names::patterns),
        }
    }
}
