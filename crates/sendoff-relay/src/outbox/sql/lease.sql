-- Starts each write of an owner. $1 queue, $2 relay, $3 fence.
-- The lock makes a takeover and this write take turns. A bare check would let a stale write commit after it.
with lease as materialized (
    select from sendoff.queues where name = $1 and owner = $2 and fence = $3 for no key update
),
