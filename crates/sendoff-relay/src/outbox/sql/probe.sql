-- $1 queues, $2 their floors. The first pending id of each queue that has one.
select asked.number, first.id
from unnest($1, $2) with ordinality as asked (queue, floor, number), lateral (
    select id from sendoff.messages as m
    where state = 'pending' and due_at is null and (m.queue, id) >= (asked.queue, asked.floor) and m.queue <= asked.queue
    order by m.queue, id
    limit 1
) as first
