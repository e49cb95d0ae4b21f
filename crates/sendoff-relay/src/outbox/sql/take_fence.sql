-- $1 queue, $2 relay. The owner is checked, not the old fence, so a lost reply does no harm.
update sendoff.queues
set fence = fence + 1
where name = $1 and owner = $2
returning fence, location, cloned, (select source_id from sendoff.settings)
