-- Decides whether a batch may be added. Redis does not roll a failed script back, so all checks come before any write.
--
-- ARGV: fence, nonce, predecessor, position, the position up to which batches are marked, the batch's ids,
-- how many jobs count towards the queue's id counter, then the jobs.
local FIRST_JOB = 8

if not ours then
  return { 'mismatch' }
elseif position == ARGV[4] then
  -- The reply was lost, and this is the same batch again.
  return { 'added', call('HGET', receipt_key, 'outcomes:' .. position) or '[]' }
elseif position ~= ARGV[3] then
  return { 'mismatch' }
end

local wait_key, events_key, marker_key = base .. 'wait', base .. 'events', base .. 'marker'
local delayed_key, prioritized_key, counter_key = base .. 'delayed', base .. 'prioritized', base .. 'pc'

local function held(problem)
  return redis.error_reply('HELD ' .. problem)
end

local types = {
  [wait_key] = 'list', [events_key] = 'stream', [marker_key] = 'zset',
  [delayed_key] = 'zset', [prioritized_key] = 'zset', [counter_key] = 'string',
  [meta_key] = 'hash', [base .. 'id'] = 'string',
}
for key, wanted in pairs(types) do
  local found = call('TYPE', key).ok
  if found ~= wanted and found ~= 'none' then
    return held('the Redis key ' .. key .. ' is a ' .. found .. ' where BullMQ keeps a ' .. wanted ..
      '; delete that key, or give the queue another prefix')
  end
end
if not string.match(call('GET', counter_key) or '0', '^%d+$') then
  return held('the Redis key ' .. counter_key .. ' should hold a number; delete that key')
end

-- BullMQ 5 pauses by renaming the wait list and 6 does not. Whichever list we chose, one of them would lose the jobs.
local meta = call('HMGET', meta_key, 'paused', 'concurrency', 'opts.maxLenEvents', 'version')
if meta[1] then
  return { 'paused' }
end

-- Redis 6.2 cannot be asked in advance.
if redis.acl_check_cmd then
  local job_key = base .. ARGV[FIRST_JOB]
  local needed = {
    { 'HSET', job_key, 'a', 'b' }, { 'HSET', receipt_key, 'a', 'b' }, { 'HGET', job_key, 'a' }, { 'DEL', job_key },
    { 'EXISTS', job_key }, { 'LPUSH', wait_key, 'a' }, { 'RPUSH', wait_key, 'a' }, { 'INCRBY', counter_key, '1' },
    { 'XADD', events_key, '*', 'a', 'b' }, { 'XTRIM', events_key, 'MAXLEN', '1' }, { 'ZADD', marker_key, '0', 'a' },
    { 'ZREM', delayed_key, 'a' }, { 'ZRANGE', delayed_key, '0', '0' }, { 'SET', base .. 'de:a', 'b' },
    { 'PTTL', base .. 'de:a' }, { 'HKEYS', receipt_key }, { 'HDEL', receipt_key, 'a' },
  }
  for _, command in ipairs(needed) do
    if not redis.acl_check_cmd(unpack(command)) then
      return held('the Redis user may not run ' .. command[1] .. ' on the keys under ' .. base ..
        '; allow it with ACL SETUSER')
    end
  end
end

-- Workers that have reached the queue's global concurrency are not woken.
local at_limit = tonumber(meta[2]) and call('LLEN', base .. 'active') >= tonumber(meta[2])

