-- Which ready task goes next: those that came back, then by priority, then in turn over owners,
-- then in turn over an owner's jobs.

local PRIORITIES = { 'high', 'normal', 'low' }
local LANES = { 'express', 'fresh', 'active' }
-- Turns over all of 10,000 jobs would finish none of them until the very end.
local MAX_ACTIVE_JOBS = 64

local function take_turn(zset, member)
  call('ZADD', zset, call('INCR', key('turn')), member)
end

-- A job with one task on the queue is express: it doesn't wait behind long jobs.
local function join_turns(id, queue, express)
  local priority, owner = job_field(id, 'priority'), job_field(id, 'owner')
  take_turn(key(express and 'express' or 'fresh', queue, priority, owner), id)
  call('ZADD', key('owners', queue, priority), 'NX', call('INCR', key('turn')), owner)
end

local function leave_turns(id, queue)
  local priority, owner = job_field(id, 'priority'), job_field(id, 'owner')
  local lanes_left = 0
  for _, lane in ipairs(LANES) do
    call('ZREM', key(lane, queue, priority, owner), id)
    lanes_left = lanes_left + call('EXISTS', key(lane, queue, priority, owner))
  end
  if lanes_left == 0 then
    call('ZREM', key('owners', queue, priority), owner)
    call('SREM', key('express_had_turn'), key(queue, priority, owner))
  end
end

-- Express jobs get every other pick at most, so that a stream of them starves nobody.
local function next_job(queue, priority, owner)
  local lanes = key(queue, priority, owner)
  local fresh, active = key('fresh', queue, priority, owner), key('active', queue, priority, owner)
  local express = first(key('express', queue, priority, owner))
  local long = call('ZCARD', active) < MAX_ACTIVE_JOBS and first(fresh) or first(active)
  if express and (call('SADD', key('express_had_turn'), lanes) == 1 or not long) then
    return express
  end
  call('SREM', key('express_had_turn'), lanes)
  call('ZREM', fresh, long)
  take_turn(active, long)
  return long
end

local function next_task(queue)
  local again = call('ZPOPMIN', key('again', queue))[1]
  if again then
    return load_ref(again)
  end
  for _, priority in ipairs(PRIORITIES) do
    local owner = first(key('owners', queue, priority))
    if owner then
      take_turn(key('owners', queue, priority), owner)
      local id = next_job(queue, priority, owner)
      local name = call('LPOP', key('ready', queue, id))
      if call('EXISTS', key('ready', queue, id)) == 0 then
        leave_turns(id, queue)
      end
      return load_task(id, name)
    end
  end
end
