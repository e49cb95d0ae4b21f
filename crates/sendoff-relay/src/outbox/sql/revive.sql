-- $7, $8 the ids and suffixes that the receipt lists as jobs, $9 the location, $10 whether to resend at all.
lacked as (
    delete from sendoff.unfinished
    where exists (select from lease) and ctid = any(array(select place from missing))
    returning ids
),
candidates as materialized (
    select m.*
    from lacked, unnest(lacked.ids) as row_id, lateral (
        select id, fence, batch, replaced_job,
               -- Marked at a later position than its own, but Redis does have it.
               id = any($7) and suffix = any($8) as present,
               -- Only a job with options can have its id reused or be replaced.
               case when options is not null
                    then coalesce(job_id, options ->> 'jobId', 'outbox-' || id || '-' || suffix) end as job
        from sendoff.messages
        where id = row_id and state = 'delivered'
        offset 0
    ) as m
    where $10
),
-- If a later message took over a job's id, or replaced it, the job was gone before Redis lost it.
superseded as (
    select id from (
        select id, added, lead(true) over (partition by job order by fence, batch, id, added) as followed
        from (
            select id, fence, batch, job collate "C", true as added from candidates where job is not null
            union all
            select id, fence, batch, replaced_job, false from candidates where replaced_job is not null
        ) as events
    ) as history
    where added and followed
),
lost as (
    select id from candidates where not present
    except
    select id from superseded
),
resent as (
    update sendoff.messages
    set state = 'pending', recovered = true, published_at = null, fence = null, batch = null, job_id = null
    where id = any(array(select id from lost))
    returning id
),
kept as (
    update sendoff.messages set fence = $3, batch = 0
    where id = any(array(select id from candidates where present))
    returning id
),
still_unfinished as (
    insert into sendoff.unfinished (queue, fence, batch, ids)
    select $1, $3, 0, array_agg(id) from kept having count(*) > 0
),
tally as (
    select count(*) as resent, (select count(*) from candidates where not present) - count(*) as superseded from resent
),
recorded as (
    insert into sendoff.recoveries (queue, resent, superseded)
    select $1, resent, superseded from tally where resent > 0
),
located as (
    update sendoff.queues set location = $9, moving_to = null
    where name = $1 and exists (select from lease) and (location is distinct from $9 or moving_to is not null)
)
select exists (select from lease), resent, superseded from tally
