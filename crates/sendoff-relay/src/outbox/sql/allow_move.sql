-- $1 a queue, or null for all; $2 whether to forget the unfinished jobs. Those that stay are resent by the owner,
-- which finds them missing at the new location.
with moved as (
    update sendoff.queues
    set location = moving_to, moving_to = null, fence = fence + 1
    where moving_to is not null and ($1 is null or name = $1)
    returning name, location
),
forgotten as (
    delete from sendoff.unfinished where $2 and queue in (select name from moved)
)
select name, location, (select coalesce(sum(cardinality(ids)), 0) from sendoff.unfinished where queue = name)
from moved
order by name
