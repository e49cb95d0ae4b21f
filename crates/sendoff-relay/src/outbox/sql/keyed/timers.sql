-- $1 queue. Whether anything is due, the seconds until the next thing is, and whether a dead letter holds a key.
with times as not materialized (
    select due_at from sendoff.messages where state = 'pending' and due_at < 'infinity' and queue = $1
    union all
    select due_at from sendoff.held_keys where due_at < 'infinity' and queue = $1
)
select coalesce((select due_at from times order by due_at limit 1) <= now(), false),
       extract(epoch from (select due_at from times where due_at > now() order by due_at limit 1) - clock_timestamp())::float8,
       exists (select from sendoff.held_keys where queue = $1 and due_at = 'infinity')
