-- $7 the rows that the receipt lists as jobs, $8 the new location.
left_behind as (
    -- PostgreSQL 14 hashes `= any`, but not `<> all`.
    select count(*) as jobs from missing, unnest(ids) as id where (id = any($7)) is not true
),
asked as (
    update sendoff.queues set moving_to = $8
    where name = $1 and exists (select from lease) and (select jobs from left_behind) > 0
)
select exists (select from lease), jobs from left_behind
