-- BullMQ's deduplication: a key per id names the job that stands for it.

-- BullMQ 6 dropped the `debounced` event.
local announces_debounce = (tonumber(string.match(meta[4] or '', '^bullmq:(%d+)')) or 5) < 6

local function announce_duplicate(id, kept, dropped)
  if announces_debounce then
    call('XADD', events_key, '*', 'event', 'debounced', 'jobId', kept, 'debounceId', id)
  end
  call('XADD', events_key, '*', 'event', 'deduplicated', 'jobId', kept, 'deduplicationId', id,
    'deduplicatedJobId', dropped)
end

local function point(key, job_id, ttl)
  if ttl then
    call('SET', key, job_id, 'PX', ttl)
  else
    call('SET', key, job_id)
  end
end

local delayed_changed = false

-- Tells sleeping workers when the next delayed job is due.
local function update_delay_marker()
  if delayed_changed then
    delayed_changed = false
    call('ZADD', marker_key, call('ZRANGE', delayed_key, 0, 0, 'WITHSCORES')[2] / 4096, '1')
  end
end

local function remove_if_delayed(job_id)
  update_delay_marker()
  if call('ZREM', delayed_key, job_id) == 0 then
    return false
  end
  local key = base .. job_id
  call('DEL', key, key .. ':logs', key .. ':dependencies', key .. ':processed', key .. ':failed', key .. ':unsuccessful')
  call('XADD', events_key, '*', 'event', 'removed', 'jobId', job_id, 'prev', 'delayed')
  return true
end

-- Returns the job's outcome and the other job's id, or nothing if it simply goes in.
local function deduplicate(job_id, rule, recovered)
  local key = base .. 'de:' .. rule.id
  local holder = redis.pcall('GET', key)
  if type(holder) == 'table' then
    return 'refused', 'the Redis key ' .. key .. ' does not hold a job id; delete that key'
  end

  if recovered then
    -- It became a job once, so it does now. It replaces only what it replaced then.
    local replaced = holder and holder == rule.replaced and remove_if_delayed(holder)
    if (replaced or not holder) and not rule.expired then
      point(key, job_id, rule.ttl)
    end
    return replaced and 'replaced' or nil, holder
  end

  if not holder then
    point(key, job_id, rule.ttl)
  elseif rule.replace and remove_if_delayed(holder) then
    announce_duplicate(rule.id, job_id, holder)
    call('DEL', base .. 'dn:' .. rule.id)
    if rule.ttl and not rule.extend then
      call('SET', key, job_id, 'KEEPTTL')
    else
      point(key, job_id, rule.ttl)
    end
    return 'replaced', holder
  elseif call('PTTL', key) == -1 and call('EXISTS', base .. holder) == 0 then
    -- The key outlived its job, and would swallow every later one.
    call('DEL', base .. 'dn:' .. rule.id)
    point(key, job_id, rule.ttl)
  else
    if rule.ttl and rule.extend and not rule.replace then
      point(key, holder, rule.ttl)
    end
    if not rule.replace then
      announce_duplicate(rule.id, holder, job_id)
    end
    return 'deduplicated', holder
  end
end

