-- Moves the receipt to this batch, and drops the batches that PostgreSQL has marked. Returns the outcomes as JSON.
local function store_receipt(outcomes)
  local fields, encoded = { 'position', ARGV[4], 'ids:' .. ARGV[4], ARGV[6] }, '[]'
  local function set(name, value)
    fields[#fields + 1] = name
    fields[#fields + 1] = value
  end
  if #outcomes > 0 then
    encoded = cjson.encode(outcomes)
    set('outcomes:' .. ARGV[4], encoded)
  end
  if precedes(position, fence .. '.0') then
    -- A term's first batch. Redis has none of the batches between this and the last; keep the latest such gaps.
    local gaps = (receipt[5] or '') .. position .. '-' .. fence .. ' '
    set('gaps', #gaps > 1000 and string.match(gaps, ' (.*)', #gaps - 1000) or gaps)
  end
  call('HSET', receipt_key, unpack(fields))

  for _, name in ipairs(call('HKEYS', receipt_key)) do
    local batch = string.match(name, '^ids:(.*)')
    if batch and not precedes(ARGV[5], batch) then
      call('HDEL', receipt_key, name, 'outcomes:' .. batch)
    end
  end
  return encoded
end

