-- Starts every script.
--
-- KEYS[1] is the receipt. KEYS[2] never exists: a cluster refuses a call with a missing key while its slot is
-- being moved, so a script runs whole or not at all. KEYS[3] is the queue's meta hash.
local call = redis.call
local receipt_key, meta_key = KEYS[1], KEYS[3]
local base = string.sub(meta_key, 1, -5)
local fence, nonce = ARGV[1], ARGV[2]

local receipt = call('HMGET', receipt_key, 'format', 'fence', 'nonce', 'position', 'gaps')
if receipt[1] and receipt[1] ~= '1' then
  return redis.error_reply('HELD its receipt was written by a later Sendoff; upgrade this relay')
end
local ours = receipt[2] == fence and receipt[3] == nonce
local position = receipt[4] or '0.0'

local function precedes(one, other)
  local fence_a, batch_a, fence_b, batch_b = string.match(one .. ' ' .. other, '^(%d+)%.(%d+) (%d+)%.(%d+)$')
  return tonumber(fence_a) < tonumber(fence_b) or (fence_a == fence_b and tonumber(batch_a) < tonumber(batch_b))
end

