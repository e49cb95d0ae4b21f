//! A table without a published column, such as Debezium's, whose rows are deleted as they move.

use tokio_postgres::Row;

use super::TableError;
use super::catalogue::{ANY, Fit, INTEGER, JSON, NAME, Names, TIME, find};
use crate::config::{Columns, Table};

const DEBEZIUM: [&str; 5] = ["id", "aggregatetype", "aggregateid", "type", "payload"];
/// Often found beside those, and none of them says that a row was sent.
const HARMLESS: [&str; 3] = ["created_at", "timestamp", "tracingspancontext"];

const ID: Fit = (
    &["uuid", "bigint", "integer", "smallint", "text", "character varying"],
    "a uuid, an integer or text, and the primary key",
);
const ORDER: Fit = (
    &["bigint", "integer", "smallint", "timestamp with time zone", "timestamp without time zone"],
    "an integer, such as a bigserial, or a timestamp",
);

/// Deleting cannot be undone, so a table that may record in some other way what was sent is not guessed at.
pub fn applies(table: &Table, columns: &[Row]) -> Result<bool, TableError> {
    let published_at = &table.columns.published_at;
    let refuse =
        |column: &str| TableError::MayBeMarked { table: table.name.clone(), column: column.into() };
    match (table.delete, named(columns, published_at).is_some()) {
        (Some(true), true) => Err(refuse(published_at)),
        (Some(delete), _) => Ok(delete),
        (None, false) if is_debezium(columns) => {
            let Columns { topic, created_at, key, order, .. } = &table.columns;
            let mapped = [Some(topic), Some(created_at), key.as_ref(), order.as_ref()];
            for column in columns {
                let name: &str = column.try_get("name")?;
                let known = DEBEZIUM.contains(&name)
                    || HARMLESS.contains(&name)
                    || mapped.iter().flatten().any(|mapped| *mapped == name);
                if !known && !is_serial(column) {
                    return Err(refuse(name));
                }
            }
            Ok(true)
        }
        (None, _) => Ok(false),
    }
}

pub fn inspect(table: &Table, columns: &[Row]) -> Result<Names, TableError> {
    let (names, default, debezium) = (&table.columns, Columns::default(), is_debezium(columns));
    let column = |role, name: &str, fit| find(table, columns, role, name, fit);
    let left_out = |name: &String, default| name == default && named(columns, name).is_none();

    let id = column("id", &names.id, ID)?;
    if !id.try_get("indexed")? {
        let (table, column) = (table.name.clone(), names.id.clone());
        return Err(TableError::UnfitColumn {
            table,
            role: "id",
            column,
            found: "not indexed".into(),
            wanted: ID.1,
        });
    }
    let topic =
        if debezium && left_out(&names.topic, &default.topic) { "type" } else { &names.topic };
    let key = names.key.as_deref().or(debezium.then_some("aggregateid"));
    let key = key.map(|key| column("key", key, ANY)).transpose()?;
    let created_at = match left_out(&names.created_at, &default.created_at) {
        true => None,
        false => Some(column("created_at", &names.created_at, TIME)?),
    };
    let order = match &names.order {
        Some(order) => Some(column("order", order, ORDER)?),
        None if INTEGER.0.contains(&id.try_get("type")?) => Some(id),
        None => columns.iter().find(|column| is_serial(column)),
    };
    let aggregatetype = named(columns, "aggregatetype").filter(|_| debezium);

    let filled = vec![
        ("table", id.try_get("relation")?),
        ("id", id.try_get("quoted")?),
        ("id_type", id.try_get("type")?),
        ("topic", column("topic", topic, NAME)?.try_get("quoted")?),
        ("payload", column("payload", &names.payload, JSON)?.try_get("quoted")?),
        ("key", expression(key, "::text", "null::text")?),
        ("aggregatetype", expression(aggregatetype, "::text", "null::text")?),
        ("created_at", expression(created_at, "", "now()")?),
        ("order", expression(order, ",", "")?),
    ];
    check_rights(table, id)?;
    let order = order.map_or(Ok("the inserting transaction"), |order| order.try_get("name"))?;
    tracing::info!(table = table.name, order, "rows are deleted as they move");
    Ok(Names(filled))
}

/// System columns can be read only with a right on the whole table, and locking a row takes a right to update.
fn check_rights(table: &Table, id: &Row) -> Result<(), TableError> {
    if id.try_get("may_select_all")? && id.try_get("may_update")? && id.try_get("may_delete")? {
        return Ok(());
    }
    let text = |field: &str| id.try_get::<_, String>(field);
    let (id, relation, role) = (text("quoted")?, text("relation")?, text("relay_role")?);
    let grant = format!("grant select, update ({id}), delete on {relation} to {role}");
    Err(TableError::Denied { table: table.name.clone(), grant })
}

fn expression(column: Option<&Row>, suffix: &str, absent: &str) -> Result<String, TableError> {
    let Some(column) = column else { return Ok(absent.into()) };
    Ok(format!("source.{}{suffix}", column.try_get::<_, &str>("quoted")?))
}

fn is_debezium(columns: &[Row]) -> bool {
    DEBEZIUM.iter().all(|name| named(columns, name).is_some())
}

fn is_serial(column: &Row) -> bool {
    column.try_get("is_serial").unwrap_or(false)
}

fn named<'a>(columns: &'a [Row], name: &str) -> Option<&'a Row> {
    columns.iter().find(|column| column.try_get("name").is_ok_and(|found: &str| found == name))
}
