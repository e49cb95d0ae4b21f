-- $4 batch, $5 whether to follow the jobs until they finish, $6 ids, $7 suffixes, $8 outcomes, $9 their details.
marked as (
    update sendoff.messages as m
    set state = case outcome when 'refused' then 'dead' when 'deduplicated' then 'deduplicated' else 'delivered' end,
        published_at = case when outcome <> 'refused' then statement_timestamp() end,
        fence = $3,
        batch = $4,
        attempts = attempts + 1,
        last_error = case outcome when 'refused' then detail else last_error end,
        job_id = case outcome when 'renamed' then detail end,
        duplicate_of = case outcome when 'deduplicated' then detail end,
        replaced_job = case outcome when 'replaced' then detail else replaced_job end
    from unnest($6, $7, $8, $9) as answer (id, suffix, outcome, detail)
    where exists (select from lease) and m.id = any($6) and m.id = answer.id and m.suffix = answer.suffix
      and m.state || '' = 'pending'
    returning m.id, m.state
),
followed as (
    insert into sendoff.unfinished as known (queue, fence, batch, ids)
    select $1, $3, $4, array_agg(id) from marked where state = 'delivered' having $5 and count(*) > 0
    on conflict (queue, fence, batch) do update set ids = known.ids || excluded.ids
)
select exists (select from lease), count(*) from marked
