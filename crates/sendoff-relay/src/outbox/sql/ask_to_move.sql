-- $4, $5 the receipt's position, $6 the rows that it lists as jobs, $7 the new location.
missing as (
    select count(*) as jobs
    from sendoff.unfinished, unnest(ids) as id
    where queue = $1 and (fence, batch) > ($4, $5) and id <> all($6)
),
asked as (
    update sendoff.queues set moving_to = $7
    where name = $1 and exists (select from lease) and (select jobs from missing) > 0
)
select exists (select from lease), jobs from missing
