-- $4 how many due keys to look at, $5 whether to look at those that dead letters hold, $6 whether they still do.
emptied as (
    delete from sendoff.held_keys
    where exists (select from lease) and ctid = any(array(
        select place
        from (
            select ctid as place, key from sendoff.held_keys
            where queue = $1 and due_at <= now() order by due_at limit $4
        ) as due
        where (
            select id from sendoff.messages as m
            where state = 'pending' and due_at = 'infinity' and queue = $1 and m.key between due.key and due.key
            order by m.key, id limit 1
        ) is null
    ))
),
released as (
    update sendoff.held_keys as h
    set due_at = now(), dead_letter = null
    where $5 and exists (select from lease) and queue = $1 and due_at = 'infinity'
      -- A dead letter that is being retried keeps the key until it is back at the head of the line.
      and not ($6 and exists (
          select from sendoff.messages as m
          where m.id = h.dead_letter and (state || '' = 'dead' or state || '' = 'pending' and m.due_at is null)
          offset 0
      ))
)
select exists (select from lease), 0::bigint
