-- KEYS: the job's hash, then the queue's active list and its completed, failed, delayed and prioritized sets.
-- ARGV: the job's id. It changes nothing.

local job = redis.call('HMGET', KEYS[1], 'timestamp', 'sendoff', 'atm', 'failedReason', 'processedOn', 'finishedOn')
if not job[1] then
  return {}
end
-- The wait list may be long, so it is what is left when no other place has the job.
job[1] = redis.call('LPOS', KEYS[2], ARGV[1]) and 'active' or 'waiting'
for at, state in ipairs({ 'completed', 'failed', 'delayed', 'prioritized' }) do
  if redis.call('ZSCORE', KEYS[at + 2], ARGV[1]) then
    job[1] = state
  end
end
return job
