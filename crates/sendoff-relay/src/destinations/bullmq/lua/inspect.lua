-- ARGV: fence, nonce, the acknowledged position, whether a missing job counts as finished,
-- then a job id and a message id for each job.

-- Without this, "removed" could mean "lost".
if not ours or precedes(position, ARGV[3]) then
  return { 'mismatch' }
end

local verdicts = {}
for at = 5, #ARGV, 2 do
  local job_id, message_id = ARGV[at], ARGV[at + 1]
  local job = redis.pcall('HMGET', base .. job_id, 'timestamp', 'finishedOn', 'sendoff')
  if job.err and not string.find(job.err, 'WRONGTYPE', 1, true) then
    return job
  end
  local finished
  if job[1] then
    -- A job id of the user's own may have passed to a later job.
    finished = job[2] or (job_id ~= message_id and job[3] ~= message_id)
  else
    finished = ARGV[4] == '1'
  end
  verdicts[#verdicts + 1] = finished and '1' or '0'
end

-- Draining a queue leaves no event, hence the counts.
local last_event = call('XREVRANGE', base .. 'events', '+', '-', 'COUNT', 1)[1]
local pulse = {
  last_event and last_event[1] or '',
  call('LLEN', base .. 'wait'),
  call('LLEN', base .. 'paused'),
  call('LLEN', base .. 'active'),
  call('ZCARD', base .. 'delayed'),
  call('ZCARD', base .. 'prioritized'),
}
return { call('HGET', meta_key, 'paused') and 'paused' or 'running', table.concat(pulse, ' '), table.concat(verdicts) }
