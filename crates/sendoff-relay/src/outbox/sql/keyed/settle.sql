-- Every fate but delivery. $4 ids, $5 suffixes, $6 fates, $7 reasons, $8 attempts, $9 failures, $10 waits in seconds,
-- $11 whether a dead letter holds its key. The counts are absolute, so that sending this twice does no harm.
changed as (
    update sendoff.messages as m
    set state = case when fate in ('dead', 'deduplicated') then fate else 'pending' end,
        published_at = case fate when 'deduplicated' then statement_timestamp() end,
        duplicate_of = case fate when 'deduplicated' then reason end,
        last_error = case when fate in ('dead', 'retry') then reason else last_error end,
        failed_at = case when fate in ('dead', 'retry') then statement_timestamp() else failed_at end,
        attempts = coalesce(answer.attempts, m.attempts),
        failures = coalesce(answer.failures, m.failures),
        due_at = case
            when fate = 'delayed' then created_at + least((options ->> 'delay')::float8, 3e12) * interval '1 ms'
            when fate in ('retry', 'behind') and key is not null then 'infinity'
            when fate = 'retry' then statement_timestamp() + make_interval(secs => wait)
        end
    from unnest($4, $5, $6, $7, $8, $9, $10) as answer (id, suffix, fate, reason, attempts, failures, wait)
    where exists (select from lease) and m.id = any($4) and m.id = answer.id and m.suffix = answer.suffix
      and m.state || '' = 'pending'
    returning m.id, m.key, fate, wait
),
held as (
    insert into sendoff.held_keys as known (queue, key, due_at, dead_letter)
    select $1, key,
           max(case fate when 'dead' then 'infinity' else statement_timestamp() + make_interval(secs => wait) end),
           min(id) filter (where fate = 'dead')
    from changed
    where key is not null and (fate in ('retry', 'behind') or fate = 'dead' and $11)
    group by key
    on conflict (queue, key) do update
    set due_at = greatest(known.due_at, excluded.due_at), dead_letter = coalesce(excluded.dead_letter, known.dead_letter)
    where excluded.due_at > greatest(known.due_at, statement_timestamp())
)
select exists (select from lease), count(*) from changed
