//! Our own types on the wire.

use tokio_postgres::types::{FromSql, ToSql, Type};

use crate::message::QueueName;

impl ToSql for QueueName {
    fn to_sql(
        &self,
        kind: &Type,
        out: &mut bytes::BytesMut,
    ) -> Result<tokio_postgres::types::IsNull, Box<dyn std::error::Error + Sync + Send>> {
        self.as_str().to_sql(kind, out)
    }

    fn accepts(kind: &Type) -> bool {
        <&str as ToSql>::accepts(kind)
    }

    tokio_postgres::types::to_sql_checked!();
}

/// A `json` value as it is stored. Casting it to text would have the server copy each payload twice.
pub(super) struct JsonText(pub String);

impl FromSql<'_> for JsonText {
    fn from_sql(_: &Type, raw: &[u8]) -> Result<Self, Box<dyn std::error::Error + Sync + Send>> {
        Ok(Self(std::str::from_utf8(raw)?.to_owned()))
    }

    fn accepts(kind: &Type) -> bool {
        *kind == Type::JSON
    }
}
