//! What `sendoff doctor` asks about a table that can be served.

use tokio_postgres::types::Type;

use super::TableError;
use super::catalogue::{self, Layout};
use crate::config::Table;
use crate::outbox::{Database, DatabaseError};

pub(crate) struct Fitness(Layout);

impl Fitness {
    /// Fails for whatever would stop a relay from serving the table.
    pub async fn of(database: &Database, table: &Table) -> Result<Self, TableError> {
        catalogue::inspect(database, table).await.map(Self)
    }

    /// The statements that create the indexes that it lacks. A table whose rows are deleted keeps no history to skip.
    pub async fn missing_indexes(&self, database: &Database) -> Result<Vec<String>, DatabaseError> {
        let Layout::Marked(names) = &self.0 else { return Ok(Vec::new()) };
        let [table, id, published_at] =
            ["{table}", "{id}", "{published_at}"].map(|name| names.fill(name));
        let parameters =
            [(&table as _, Type::TEXT), (&id as _, Type::TEXT), (&published_at as _, Type::TEXT)];
        let rows = database.query((include_str!("missing_indexes.sql"), &parameters)).await?;
        rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    pub async fn has_waiting_rows(&self, database: &Database) -> Result<bool, DatabaseError> {
        let sql = match &self.0 {
            Layout::Marked(names) => {
                names.fill("select exists (select from {table} where {published_at} is null)")
            }
            Layout::Deleted(names) => names.fill("select exists (select from {table})"),
        };
        Ok(database.query_one((&sql, &[])).await?.try_get(0)?)
    }
}
