-- $1 queue, $2 floor, $3 ids in flight, $4 most rows, $5 bytes after which to stop,
-- $6 the sequence's file when the floor was learned: if it has been restarted since, the floor is void.
-- The queue is given as a range so that only the pending index has this order. With `queue = $1`, stale
-- statistics can send the planner along the primary key, through all of history.
select id, suffix, topic, payload, options::text, created_at, recovered, replaced_job, bytes >= $5, headers::text
from (
    select id, suffix, topic, payload, options, headers, created_at, recovered, replaced_job, size,
           sum(size) over (order by queue, id rows unbounded preceding) as bytes
    from sendoff.messages
    -- PostgreSQL 14 hashes `= any`, but not `<> all`.
    where state = 'pending' and due_at is null and queue <= $1
      and (queue, id) >= ($1, case pg_relation_filenode('sendoff.messages_id_seq') when $6 then $2 else 0 end)
      and (id = any($3)) is not true
    order by queue, id
    limit $4
) as page
where bytes - size < $5
