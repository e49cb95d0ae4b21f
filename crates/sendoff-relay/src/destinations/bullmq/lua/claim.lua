-- Sets the fence and leaves the position alone. Moving it would hide batches that Redis has lost.
if not ours and tonumber(receipt[2] or 0) >= tonumber(fence) then
  return { 'refused', receipt[2] }
end
call('HSET', receipt_key, 'format', '1', 'fence', fence, 'nonce', nonce)
local stored = call('HMGET', receipt_key, 'ids', 'earlier_outcomes', 'outcomes')
return { 'taken', position, stored[1] or '', stored[2] or '[]', stored[3] or '[]', receipt[5] or '' }
