-- $1 the queues that rang, $2 the bells that this session holds.
-- Writers that are going to ring hold lock 16 shared. If there are any, they would queue on NOTIFY's lock.
with rung as materialized (
    select distinct sendoff.bell(queue) as bell from unnest($1) as queue where sendoff.bell(queue) = any($2)
)
select bell, pg_advisory_unlock(1936027236, bell)
from rung
where (select not pg_try_advisory_xact_lock(1936027236, 16))
