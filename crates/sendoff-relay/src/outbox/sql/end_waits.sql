-- $1 queue, $2 relay. The queue used to go to a destination with retries, and now goes to BullMQ on Redis.
with lease as materialized (
    select from sendoff.queues where name = $1 and owner = $2 for no key update
),
freed as (
    delete from sendoff.held_keys where queue = $1 and exists (select from lease)
)
update sendoff.messages
set due_at = null
where exists (select from lease) and state || '' = 'pending' and id = any(array(
    select id from sendoff.messages where state = 'pending' and due_at < 'infinity' and queue = $1
    union all
    select id from sendoff.messages where state = 'pending' and due_at = 'infinity' and queue = $1
))
