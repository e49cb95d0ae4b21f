-- $1 the table, $2 its id column, $3 its published_at column, all quoted.
with indexes as (
    select pg_get_indexdef(indexrelid, 1, false) as first, pg_get_indexdef(indexrelid, 2, false) as second,
        pg_get_expr(indpred, indrelid) as predicate
    from pg_index where indrelid = $1::regclass and indisvalid
),
unpublished (predicate) as (select format('(%s IS NULL)', $3))
-- A partitioned table cannot be indexed concurrently.
select format('create index %son %s (%s)%s', case relkind when 'r' then 'concurrently ' end, $1, $2, condition)
from pg_class, (
    select '' where not exists (select from indexes where first = $2 and predicate is null)
    union all
    select format(' where %s is null', $3) where not exists (
        select from indexes
        where predicate = (table unpublished) or (predicate is null and first = $3 and second = $2)
    )
) as missing (condition)
where oid = $1::regclass
