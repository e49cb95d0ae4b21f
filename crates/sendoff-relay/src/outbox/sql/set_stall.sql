update sendoff.queues set stall = $3 where name = $1 and owner = $2 and stall is distinct from $3
