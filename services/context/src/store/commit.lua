-- KEYS: a partition's values (a hash) and its order (a sorted set).
-- ARGV: a number of guards; then triples of an operation, a field and a value, guards first.
local values, order = KEYS[1], KEYS[2]
local first_write = 2 + 3 * ARGV[1]

for i = 2, first_write - 1, 3 do
  if redis.call('HGET', values, ARGV[i + 1]) ~= (ARGV[i] == 'is' and ARGV[i + 2]) then
    return 0
  end
end

for i = first_write, #ARGV, 3 do
  local operation, field = ARGV[i], ARGV[i + 1]
  if operation == 'HDEL' then
    redis.call('HDEL', values, field)
    redis.call('ZREM', order, field)
  else
    redis.call(operation, values, field, ARGV[i + 2])
    redis.call('ZADD', order, '0', field)
  end
end
return 1
