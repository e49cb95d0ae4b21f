-- Sets the fence and leaves the position alone. Moving it would hide batches that Redis has lost.
if not ours and tonumber(receipt[2] or 0) >= tonumber(fence) then
  return { receipt[2] }
end
call('HSET', receipt_key, 'format', '1', 'fence', fence, 'nonce', nonce)
return call('HGETALL', receipt_key)
