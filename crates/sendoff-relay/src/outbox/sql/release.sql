-- $1 relay, $2 queues, or null for all of them, which also signs the relay off.
with released as (
    update sendoff.queues set owner = null, stall = null where owner = $1 and ($2 is null or name = any($2))
),
gone as (
    delete from sendoff.relays where id = $1 and $2 is null
)
select pg_notify('sendoff', ':leases')
