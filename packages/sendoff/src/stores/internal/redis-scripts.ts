// KEYS are the pending set, the resolved set, and the start of each entry's key. That start is passed as a key so that
// a client's `keyPrefix` reaches it.
const PRELUDE = `
local pending, resolved = KEYS[1], KEYS[2]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local function key(id) return KEYS[3] .. id end
local function exact(number) return string.format('%.17g', number) end
local function resolve(id, status)
  redis.call('ZREM', pending, id)
  redis.call('ZADD', resolved, exact(now), id)
  redis.call('HSET', key(id), 'status', status)
end
`;

/** ARGV: id, time, then fields and values. A score's fraction orders the entries of one millisecond. */
export const SAVE = `${PRELUDE}
local id, ms = ARGV[1], tonumber(ARGV[2])
if redis.call('EXISTS', key(id)) == 1 then return end
local last = redis.call('ZREVRANGEBYSCORE', pending, '(' .. exact(ms + 1), exact(ms), 'WITHSCORES', 'LIMIT', 0, 1)[2]
local score = last and math.min(last + 1 / 4096, ms + 4095 / 4096) or ms
redis.call('HSET', key(id), unpack(ARGV, 3))
redis.call('ZADD', pending, exact(score), id)
`;

/** ARGV: limit; to claim, also the lease and the queues. */
export const TAKE = `${PRELUDE}
local limit, lease, wanted, taken, start = tonumber(ARGV[1]), tonumber(ARGV[2]), {}, {}, 0
for i = 3, #ARGV do wanted[ARGV[i]] = true end
while #taken < limit do
  local id = redis.call('ZRANGE', pending, start, start)[1]
  if not id then break end
  local queue, held = unpack(redis.call('HMGET', key(id), 'queueName', 'claimedUntil'))
  if not queue then
    -- Someone deleted the entry, or Redis evicted it.
    redis.call('ZREM', pending, id)
  else
    start = start + 1
    if not lease or (wanted[queue] and tonumber(held or 0) <= now) then
      if lease then
        -- A full Redis lets a script go on once it has deleted, and a full store must still drain.
        redis.call('HDEL', key(id), 'claimedUntil')
        redis.call('HSET', key(id), 'claimedUntil', exact(now + lease))
      end
      local fields = redis.call('HMGET', key(id), 'jobName', 'data', 'opts', 'createdAt', 'attempts', 'lastError')
      taken[#taken + 1] = { id, queue, unpack(fields) }
    end
  end
end
return taken
`;

/** ARGV: ids. */
export const RELEASE = `${PRELUDE}
for _, id in ipairs(ARGV) do redis.call('HDEL', key(id), 'claimedUntil') end
`;

/** ARGV: id. What is left keeps a repeated save from bringing the entry back. */
export const MARK_PROCESSED = `${PRELUDE}
if redis.call('HDEL', key(ARGV[1]), 'data', 'opts', 'lastError', 'claimedUntil') > 0 then resolve(ARGV[1], 'processed') end
`;

/** ARGV: id, attempts, error, and 1 if it has expired. */
export const MARK_FAILED = `${PRELUDE}
local id = ARGV[1]
if not redis.call('ZSCORE', pending, id) then return end
redis.call('HDEL', key(id), 'claimedUntil')
redis.call('HSET', key(id), 'attempts', ARGV[2], 'lastError', ARGV[3])
if ARGV[4] == '1' then resolve(id, 'expired') end
`;

/** ARGV: age, limit. */
export const CLEAN_UP = `${PRELUDE}
local ids = redis.call('ZRANGEBYSCORE', resolved, '-inf', exact(now - ARGV[1]), 'LIMIT', 0, ARGV[2])
for _, id in ipairs(ids) do
  redis.call('DEL', key(id))
  redis.call('ZREM', resolved, id)
end
return #ids
`;
