-- $1 queue, $2 relay, $3 fence, $4 the foreign fence.
-- A restored database meets a foreign fence once. One that shares its source id with a running copy meets them
-- again and again.
update sendoff.queues
set fence = greatest(fence, $4) + 1,
    cloned = coalesce(foreign_fence_at > now() - interval '1 hour', false),
    foreign_fence_at = now()
where name = $1 and owner = $2 and fence = $3
returning fence, location, cloned, (select source_id from sendoff.settings)
