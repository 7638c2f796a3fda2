-- KEYS: a partition's values (a hash) and its order (a sorted set).
-- ARGV: a number of guards; a triple of a test, a field and a value for each; then the writes, each of which is a
-- command on the hash, the number of its arguments, and those arguments.
local values, order = KEYS[1], KEYS[2]
local write = 2 + 3 * ARGV[1]

for i = 2, write - 1, 3 do
  if redis.call('HGET', values, ARGV[i + 1]) ~= (ARGV[i] == 'is' and ARGV[i + 2]) then
    return 0
  end
end

while write <= #ARGV do
  local command, first, last = ARGV[write], write + 2, write + 1 + ARGV[write + 1]
  redis.call(command, values, unpack(ARGV, first, last))
  if command == 'HDEL' then
    redis.call('ZREM', order, unpack(ARGV, first, last))
  else
    local members = {}
    for i = first, last, 2 do
      members[i - first + 1], members[i - first + 2] = '0', ARGV[i]
    end
    redis.call('ZADD', order, unpack(members))
  end
  write = last + 1
end
return 1
