-- $4 batch, $5 whether to follow the jobs until they finish, $6 ids, $7 suffixes.
-- The suffix tells a message from another that got its id after a restore.
marked as (
    update sendoff.messages
    set state = 'delivered', published_at = statement_timestamp(), fence = $3, batch = $4, attempts = attempts + 1
    where exists (select from lease) and id = any($6) and suffix = any($7)
      -- Spelled so that the planner cannot choose the pending index, and scan the whole backlog.
      and state || '' = 'pending'
    returning id
),
followed as (
    insert into sendoff.unfinished as known (queue, fence, batch, ids)
    select $1, $3, $4, array_agg(id) from marked having $5 and count(*) > 0
    on conflict (queue, fence, batch) do update set ids = known.ids || excluded.ids
)
select exists (select from lease), count(*) from marked
