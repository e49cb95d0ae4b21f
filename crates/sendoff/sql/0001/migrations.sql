-- CREATE SCHEMA IF NOT EXISTS needs CREATE on the database even when the schema is there.
do $$
begin
    if pg_catalog.current_setting('server_version_num')::integer < 140000 then
        raise 'Sendoff needs PostgreSQL 14 or later';
    end if;
    if pg_catalog.current_setting('server_encoding') <> 'UTF8' then
        raise 'Sendoff needs a database created with ENCODING ''UTF8''';
    end if;
    if pg_catalog.to_regnamespace('sendoff') is null then
        create schema sendoff;
    end if;
end
$$;

create table sendoff.migrations (
    version      integer     primary key,
    -- The oldest schema version whose relay still runs on this one, so that an addition stops no relay.
    oldest_relay integer     not null,
    applied_at   timestamptz not null default now()
);
