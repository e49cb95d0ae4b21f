-- $1 relay, $2 its name, $3 the patterns that it serves, $4 the lease in seconds,
-- $5 the queues that it feeds from a table, $6 whether it reaches its destinations, $7 its queues' rates.
with forgotten as (
    delete from sendoff.relays
    where id in (select id from sendoff.relays where expires_at < now() - interval '1 hour' and id <> $1 for update skip locked)
)
insert into sendoff.relays (id, name, serves, expires_at, feeds, reaches, rates)
values ($1, $2, $3, clock_timestamp() + make_interval(secs => $4), $5, $6, $7::jsonb)
on conflict (id) do update set expires_at = excluded.expires_at, reaches = excluded.reaches, rates = excluded.rates
