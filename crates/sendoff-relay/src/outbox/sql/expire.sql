-- $1 queues, $2 retention in seconds, $3 where the last step ended, $4 most rows.
-- Looks at a bounded stretch of old messages, however few of them may go, and returns where that stretch ends.
with stretch as materialized (
    select max(published_at) as last from (
        select published_at from sendoff.messages
        where published_at > $3 and published_at < now() - make_interval(secs => $2)
        order by published_at
        limit $4
    ) as old
),
deleted as (
    delete from sendoff.messages
    where ctid = any(array(
        select ctid from sendoff.messages as m
        where published_at > $3 and published_at <= (select last from stretch)
          and queue = any($1) and state in ('delivered', 'deduplicated')
          and not exists (
              select from sendoff.unfinished as u
              where u.queue = m.queue and u.fence = m.fence and u.batch = m.batch and m.id = any(u.ids)
              offset 0
          )
        limit 2 * $4
    ))
    -- Checked again if the row changes while we wait for it.
    and state in ('delivered', 'deduplicated')
    returning id
)
select last, (select count(*) from deleted) from stretch
