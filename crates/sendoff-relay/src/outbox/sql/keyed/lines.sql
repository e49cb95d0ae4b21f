-- $1 queue, $2 ids in hand, $3 most rows, $5 keys in hand, $6 the highest id. The front of each line that is due.
with due as materialized (
    select key, row_number() over (order by due_at) as rank
    from sendoff.held_keys
    where queue = $1 and due_at <= now() and (key = any($5)) is not true
    order by due_at
    limit $3
),
found as (
    select front.*, due.rank, null::text as waits
    from due, lateral (
        -- The key is given as a range so that only the index of lines has this order.
        select * from sendoff.messages as m
        where state = 'pending' and due_at = 'infinity' and queue = $1 and m.key between due.key and due.key
        order by m.key, id
        limit least(100, $3 / (select greatest(count(*), 1) from due))
    ) as front
    where front.id <= $6 and (front.id = any($2)) is not true
)
