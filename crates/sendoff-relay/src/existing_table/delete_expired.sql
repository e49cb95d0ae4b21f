-- $1 retention in seconds, $2 rows in a window, $3 cursor. Braces stand for the user's names.

-- Such tables have no index on the time of publishing, so only two windows of the id index are read.
-- Expired rows are nearly always in the first. The second roves, to reach those behind rows that must stay.
with head as materialized (
    select source.{id} as id from {table} source order by source.{id} limit $2
),
roving as materialized (
    select source.{id} as id from {table} source
    where source.{id} > greatest($3, (select max(id) from head))
    order by source.{id}
    limit $2
),
expired as materialized (
    select source.{id} as id from {table} source
    where source.{id} = any (array(select id from head union all select id from roving))
        and source.{published_at} < now() - make_interval(secs => $1)
    for update skip locked
),
deleted as (
    delete from {table} source
    where source.{id} = any (array(select id from expired))
        and source.{published_at} < now() - make_interval(secs => $1)
    returning 1
)
select (select count(*) from deleted) as deleted, (select max(id)::bigint from roving) as cursor
