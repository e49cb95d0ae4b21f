-- $1 bells. Writers hold a bell's lock shared, and a sleeping relay holds it alone.
select bell, case
    when pg_try_advisory_lock(1936027236, bell) then 'ours'
    when pg_try_advisory_xact_lock_shared(1936027236, bell) then 'writers'
    else 'relay'
end
from unnest($1) as bell
