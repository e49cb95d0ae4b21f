-- $1 queue, $2 ids in hand, $3 most rows. A delayed message with a key goes on by way of that key's line.
with found as (
    select m.*, due_at as rank, case when key is not null then 'key' end as waits
    from sendoff.messages as m
    where state = 'pending' and due_at < 'infinity' and queue = $1 and due_at <= now() and (id = any($2)) is not true
    order by due_at
    limit $3
)
