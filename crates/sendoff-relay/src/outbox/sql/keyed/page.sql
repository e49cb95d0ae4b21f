-- Ends each read. `found` gives rows with their `rank`, and what they must wait for. $4 bytes after which to stop.
select id, suffix, key, waits, topic, case when waits is null then payload end, options::text, headers::text,
       created_at, attempts, failures, extract(epoch from now() - failed_at)::float8,
       due_at is not distinct from 'infinity', bytes >= $4, due_at is not null
from (
    select *, sum(weight) over (order by rank, id rows unbounded preceding) as bytes
    from (select *, case when waits is null then size else 0 end as weight from found) as weighed
) as page
where bytes - weight < $4
