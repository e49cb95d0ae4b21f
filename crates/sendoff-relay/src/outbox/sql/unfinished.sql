-- $1 queue, $2, $3 the lowest position, $4, $5 the highest, $6 jobs after which to stop at the end of a batch.
select chunk.fence, chunk.batch, chunk.id, m.suffix, m.job_id
from (
    select fence, batch, unnest(ids) as id
    from sendoff.unfinished
    where queue = $1 and (fence, batch) >= ($2, $3) and (fence, batch) <= ($4, $5)
    order by fence {direction}, batch {direction}
    fetch first ($6) rows with ties
) as chunk
left join lateral (
    select suffix, coalesce(job_id, options ->> 'jobId') as job_id
    from sendoff.messages
    where id = chunk.id and state = 'delivered'
    offset 0
) as m on true
order by chunk.fence {direction}, chunk.batch {direction}
