-- The unfinished batches that the destination lacks. $4, $5, $6 are the gaps in its history: each runs from after
-- a position, given as fence and batch, to before a fence.
missing as materialized (
    select found.*
    from unnest($4, $5, $6) as gap (fence, batch, before), lateral (
        select ctid as place, ids from sendoff.unfinished as u
        where queue = $1 and (u.fence, u.batch) > (gap.fence, gap.batch) and u.fence < gap.before
        offset 0
    ) as found
)
