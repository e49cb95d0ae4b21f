-- $1 queue, $2 ids in hand, $3 most rows, $5 floor, $6 the sequence's file when the floor was learned,
-- $7 whether delays are ours to keep. The conditions are spelled as in ../read.sql, for the same reasons.
with found as (
    select m.*, 0 as rank, case
        when $7 and (options ->> 'delay')::float8 > extract(epoch from now() - created_at) * 1000 then 'delay'
        when key is not null
            and exists (select from sendoff.held_keys as h where h.queue = $1 and h.key = m.key offset 0) then 'key'
    end as waits
    from sendoff.messages as m
    where state = 'pending' and due_at is null and queue <= $1
      and (queue, id) >= ($1, case pg_relation_filenode('sendoff.messages_id_seq') when $6 then $5 else 0 end)
      and (id = any($2)) is not true
    order by queue, id
    limit $3
)
