-- $1 queue, $2, $3 the receipt's position.
select coalesce(sum(cardinality(ids)), 0) from sendoff.unfinished where queue = $1 and (fence, batch) > ($2, $3)
