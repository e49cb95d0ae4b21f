-- $1, $2 the lowest and highest id, $3 most rows to look at, $4 most rows to give; then the filter: $5 ids, $6 queue,
-- $7 topic for LIKE, $8 key, $9 job id, $10 state, $11 since, $12 until, $13 originals only.
-- It gives the matches and the stretch's last row, and reads no further than it must.
select id, matches, too_old, number
from (
    select id, row_number() over () as number,
           (($6 is null or queue = $6) and ($7 is null or topic collate "C" like $7) and ($8 is null or key = $8)
            and ($9 is null or $9 in (job_id, options ->> 'jobId')) and ($10 is null or state = $10)
            and ($11 is null or created_at >= $11) and ($12 is null or created_at < $12)
            and not ($13 and replay_of is not null)) is true as matches,
           -- Each lower id was taken before this row was delivered, so it is too old as well.
           '{direction}' = 'desc' and (published_at < $11) is true as too_old
    from ({path} limit $3) as stretch
) as judged
where matches or too_old or number = $3
limit $4
