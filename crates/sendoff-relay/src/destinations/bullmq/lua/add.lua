-- Adds the jobs, then stores the receipt. Each job is six arguments: id, name, data, opts, timestamp, and a plan.
-- The plan is empty for a job that only joins the wait list, and JSON otherwise.
local STRIDE = 6

-- This write comes first because Redis refuses it when out of memory or read-only, and nothing after it.
call('INCRBY', base .. 'id', ARGV[7])
if not meta[3] then
  call('HSET', meta_key, 'opts.maxLenEvents', 10000)
end

local job_keys, count = {}, 0
for at = FIRST_JOB, #ARGV, STRIDE do
  count = count + 1
  job_keys[count] = base .. ARGV[at]
end
-- A message's own id is taken only if PostgreSQL forgot a delivery. One call rules that out for the whole batch.
local some_exist = call('EXISTS', unpack(job_keys)) > 0

local outcomes, waiting, waiting_count, wake_workers = {}, {}, 0, false
local unplaced

local function place_delayed(job_id, due)
  -- The low twelve bits keep jobs of one millisecond in order.
  local lowest = due * 4096
  local highest = lowest + 4095
  local last = call('ZRANGE', delayed_key, highest, lowest, 'BYSCORE', 'REV', 'LIMIT', 0, 1, 'WITHSCORES')[2]
  call('ZADD', delayed_key, last and math.min(last + 1, highest) or lowest, job_id)
  call('XADD', events_key, '*', 'event', 'delayed', 'jobId', job_id, 'delay', due)
  delayed_changed = true
end

local function place(job_id, plan, timestamp)
  if plan.delay then
    return place_delayed(job_id, timestamp + plan.delay)
  elseif plan.priority then
    local turn = call('INCRBY', counter_key, 1) % 4294967296
    call('ZADD', prioritized_key, plan.priority * 4294967296 + turn, job_id)
  elseif plan.lifo then
    call('RPUSH', wait_key, job_id)
  else
    waiting_count = waiting_count + 1
    waiting[waiting_count] = job_id
  end
  wake_workers = true
  call('XADD', events_key, '*', 'event', 'waiting', 'jobId', job_id)
end

local function add_planned(at, key, plan)
  if plan.refuse then
    return 'refused', plan.refuse
  end
  local job_id, outcome, other = ARGV[at], nil, nil

  -- `plan.message` is set when the job id is the user's own.
  if plan.message then
    local found = call('TYPE', key).ok
    if found ~= 'none' then
      if found ~= 'hash' then
        return 'refused', 'the Redis key ' .. key .. ' is a ' .. found .. ', not a job; use another jobId'
      elseif call('HGET', key, 'sendoff') == plan.message then
        return
      elseif not plan.recovered then
        call('XADD', events_key, '*', 'event', 'duplicated', 'jobId', job_id)
        return 'deduplicated', job_id
      end
      -- Redis went back to a time when an earlier job had this id. Neither may be dropped.
      job_id, key = plan.message, base .. plan.message
      outcome, other = 'renamed', job_id
    end
  end
  if (outcome or some_exist) and call('EXISTS', key) == 1 then
    return outcome, other
  end

  if plan.deduplication then
    local verdict, holder = deduplicate(job_id, plan.deduplication, plan.recovered)
    if verdict and verdict ~= 'replaced' then
      return verdict, holder
    elseif not outcome then
      outcome, other = verdict, holder
    end
  end

  unplaced = key
  call('HSET', key, 'name', ARGV[at + 1], 'data', ARGV[at + 2], 'opts', ARGV[at + 3], 'timestamp', ARGV[at + 4],
    'delay', plan.delay or '0', 'priority', plan.priority or '0')
  if plan.message then
    call('HSET', key, 'sendoff', plan.message)
  end
  if plan.deduplication then
    call('HSET', key, 'deid', plan.deduplication.id)
  end
  call('XADD', events_key, '*', 'event', 'added', 'jobId', job_id, 'name', ARGV[at + 1])
  place(job_id, plan, ARGV[at + 4])
  unplaced = nil
  return outcome, other
end

local function add_all()
  local ARGV, at = ARGV, FIRST_JOB
  for index = 1, count do
    local key, plan = job_keys[index], ARGV[at + 5]
    if plan ~= '' then
      local outcome, detail = add_planned(at, key, cjson.decode(plan))
      if outcome then
        outcomes[#outcomes + 1] = { index - 1, outcome, detail }
      end
    elseif not (some_exist and call('EXISTS', key) == 1) then
      local job_id, name = ARGV[at], ARGV[at + 1]
      call('HSET', key, 'name', name, 'data', ARGV[at + 2], 'opts', ARGV[at + 3], 'timestamp', ARGV[at + 4],
        'delay', '0', 'priority', '0')
      waiting_count = waiting_count + 1
      waiting[waiting_count] = job_id
      call('XADD', events_key, '*', 'event', 'added', 'jobId', job_id, 'name', name)
      call('XADD', events_key, '*', 'event', 'waiting', 'jobId', job_id)
    end
    at = at + STRIDE
  end
end

-- The checks should leave nothing to fail. If something does, no hash may stay behind that is on no list:
-- the next try would take it for a job.
local completed, failure = pcall(add_all)
if unplaced then
  call('DEL', unplaced)
end
if waiting_count > 0 then
  local pushed = redis.pcall('LPUSH', wait_key, unpack(waiting))
  if type(pushed) == 'table' then
    for _, job_id in ipairs(waiting) do
      call('DEL', base .. job_id)
    end
    return pushed
  end
end
if not completed then
  return held(type(failure) == 'table' and failure.err or tostring(failure))
end

local encoded = store_receipt(outcomes)
if (wake_workers or waiting_count > 0) and not at_limit then
  call('ZADD', marker_key, 0, '0')
end
update_delay_marker()
call('XTRIM', events_key, 'MAXLEN', '~', string.match(meta[3] or '', '^%d+$') or 10000)
return { 'added', encoded }
