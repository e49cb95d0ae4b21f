-- $1 ids.
update sendoff.messages
set state = 'discarded', failed_at = statement_timestamp()
where id = any($1) and state || '' = 'dead'
returning id
