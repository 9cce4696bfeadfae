-- A task's life: ready, sent, running under a lease, done.

local function start_waiting(task)
  task.state = 'ready'
  call('ZADD', key('waiting', task.queue), now, ref_of(task))
  count(key('backlog'), 'waiting:' .. task.queue, task.pages)
  save_task(task)
end

local function stop_waiting(task)
  for _, zset in ipairs({ 'waiting', 'sent', 'again' }) do
    call('ZREM', key(zset, task.queue), ref_of(task))
  end
  count(key('backlog'), 'waiting:' .. task.queue, -task.pages)
end

local function stop_running(task)
  call('ZREM', key('leases'), ref_of(task))
  count(key('backlog'), 'running:' .. task.queue, -task.pages)
  count(key('backlog'), 'busy:' .. task.queue, -1)
  if task.hold then
    call('HDEL', key('holds'), task.hold)
    task.hold = nil
  end
end

local function put_back(task)
  stop_running(task)
  task.token, task.worker, task.untried = nil, nil, nil
  start_waiting(task)
  take_turn(key('again', task.queue), ref_of(task))
end

local function add_tasks(id, tasks, express)
  local joining = {}
  for _, task in ipairs(tasks) do
    task.job, task.losses = id, 0
    if task.result then
      task.state = 'done'
      save_task(task)
    else
      start_waiting(task)
      if call('RPUSH', key('ready', task.queue, id), task.name) == 1 then
        joining[task.queue] = true
      end
      count(key('job', id), 'left:' .. task.queue, 1)
      count(key('job', id), 'left', 1)
    end
  end
  for queue in pairs(joining) do
    join_turns(id, queue, express ~= false and job_field(id, 'left:' .. queue) == '1')
  end
end

-- Takes back one chunk. An attempt that holds it can no longer renew or commit.
local function withdraw(task)
  if task.state ~= 'done' then
    if task.state == 'running' then
      stop_running(task)
    else
      stop_waiting(task)
    end
    local ready = key('ready', task.queue, task.job)
    if call('LREM', ready, 1, task.name) == 1 and call('EXISTS', ready) == 0 then
      leave_turns(task.job, task.queue)
    end
    count(key('job', task.job), 'left:' .. task.queue, -1)
    count(key('job', task.job), 'left', -1)
  end
  call('HDEL', key('tasks', task.job), task.name)
end

local function drop_tasks(id)
  local queues = {}
  for _, stored in ipairs(call('HVALS', key('tasks', id))) do
    local task = cjson.decode(stored)
    queues[task.queue] = true
    if task.state == 'running' then
      stop_running(task)
    elseif task.state ~= 'done' then
      stop_waiting(task)
    end
  end
  for queue in pairs(queues) do
    call('DEL', key('ready', queue, id))
    call('HDEL', key('job', id), 'left:' .. queue, 'left')
    leave_turns(id, queue)
  end
  call('DEL', key('tasks', id))
  call('ZREM', key('chores'), 'escalation:' .. id)
end

-- The task, if the caller's token is the one that may act for it.
local function held_task(args)
  local task = load_task(args.job, args.name)
  return task and task.token == args.token and task or nil
end

local function reduce_if_last(id)
  if not job_field(id, 'left') then
    local pages = tonumber(job_field(id, 'total'))
    local queue = job_field(id, 'reduce_queue') or 'reduce'
    add_tasks(id, { { name = 'reduce', queue = queue, pages = pages } })
  end
end

local function complete(task, new_tasks)
  stop_running(task)
  task.state = 'done'
  save_task(task)
  add_tasks(task.job, new_tasks)
  count(key('job', task.job), 'left:' .. task.queue, -1)
  count(key('job', task.job), 'left', -1)
  reduce_if_last(task.job)
end

-- Marks as sent one task for each idle slot that has no message coming.
function ops.dispatch(args)
  local chosen = {}
  for _, queue in ipairs(args.queues) do
    local room = args.room
      or call('ZCOUNT', key('idle', queue), now, '+inf') - call('ZCARD', key('sent', queue))
    for _ = 1, room do
      local task = next_task(queue)
      if not task then
        break
      end
      task.state = 'sent'
      save_task(task)
      call('ZADD', key('sent', queue), now, ref_of(task))
      table.insert(chosen, { job = task.job, name = task.name, queue = queue })
    end
  end
  return chosen
end

function ops.claim(args)
  local task = load_task(args.job, args.name)
  if not task or task.queue ~= args.queue then
    return false
  end
  -- A task that is ready for its first turn is not claimed, so an old message can't jump the queue.
  if task.state == 'sent' or call('ZSCORE', key('again', task.queue), ref_of(task)) then
    stop_waiting(task)
    task.state, task.token, task.worker = 'running', args.token, args.worker
    save_task(task)
    count(key('backlog'), 'running:' .. task.queue, task.pages)
    count(key('backlog'), 'busy:' .. task.queue, 1)
    if task.name ~= 'split' and job_field(task.job, 'state') == 'queued' then
      update_job(task.job, { state = 'running', started = now })
    end
  elseif task.state ~= 'running' or task.token ~= args.token then
    return false
  end
  call('ZADD', key('leases'), now + args.lease, ref_of(task))
  return { task = task, job = job_field(task.job, 'job') }
end

function ops.renew(args)
  local task = held_task(args)
  if task and task.state == 'running' then
    call('ZADD', key('leases'), now + args.lease, ref_of(task))
  end
  return task ~= nil
end

function ops.hand_back(args)
  local task = held_task(args)
  if task and task.state == 'running' then
    task.losses = task.losses + (args.lost and 1 or 0)
    put_back(task)
  end
  return true
end

function ops.hold(args)
  local task = held_task(args)
  if not task or task.state ~= 'running' then
    return false
  end
  if call('HSETNX', key('holds'), args.place, ref_of(task)) == 1 then
    task.hold = args.place
    save_task(task)
  end
  return task.hold == args.place
end

-- Chunks that can be read while their job is still being split. The split task is unfinished, so
-- the reduce step can't come before the plan.
function ops.offer_chunks(args)
  local task = held_task(args)
  if task and task.state == 'running' then
    local new, done = {}, tonumber(job_field(task.job, 'done') or 0)
    for _, chunk in ipairs(args.tasks) do
      if not load_task(task.job, chunk.name) then
        table.insert(new, chunk)
        done = done + (chunk.result and chunk.pages or 0)
      end
    end
    update_job(task.job, { total = args.total, done = math.min(done, args.total) })
    add_tasks(task.job, new, false)
  end
  return task ~= nil
end

-- An offered chunk stays, in whatever state, only if the plan has that very chunk.
function ops.commit_split(args)
  local task = held_task(args)
  if not task or task.state ~= 'running' then
    return task ~= nil
  end
  local planned, kept, new = {}, {}, {}
  for _, chunk in ipairs(args.tasks) do
    planned[chunk.name] = chunk
  end
  for _, stored in ipairs(call('HVALS', key('tasks', task.job))) do
    local offered = cjson.decode(stored)
    if planned[offered.name] and planned[offered.name].spec == offered.spec then
      kept[offered.name] = offered
    elseif offered.name ~= task.name then
      withdraw(offered)
    end
  end
  local fields = { total = args.total, done = args.total, degraded = 0, failed = 0 }
  for _, chunk in ipairs(args.tasks) do
    if not kept[chunk.name] then
      table.insert(new, chunk)
    end
    local known = kept[chunk.name] or chunk
    fields.done = fields.done - (known.result and 0 or known.pages)
    fields.degraded = fields.degraded + (known.degraded or 0)
    fields.failed = fields.failed + (known.failed or 0)
  end
  fields.warnings, fields.reduce_queue = args.warnings, args.reduce_queue
  update_job(task.job, fields)
  complete(task, new)
  return true
end

function ops.commit_chunk(args)
  local task = held_task(args)
  if task and task.state == 'running' then
    if task.optional then
      call('SET', key('progress', task.queue), now, 'EX', 24 * 3600)
    else
      local added = { done = task.pages, degraded = args.degraded, failed = args.failed }
      for field, pages in pairs(added) do
        added[field] = pages + (job_field(task.job, field) or 0)
      end
      update_job(task.job, added)
      count(key('job', task.job), 'read', task.pages)
    end
    task.result, task.degraded, task.failed = args.result, args.degraded, args.failed
    complete(task, {})
  end
  return task ~= nil
end

-- A gap since the last call means that Redis, or every API replica, was away. Workers then get
-- time to renew, for they may have been cut off too.
function ops.expire_leases(args)
  local watched = tonumber(call('GET', key('watched')) or 0)
  call('SET', key('watched'), now)
  if now - watched > args.lease / 2 then
    call('SET', key('grace'), 1, 'PX', math.floor(args.lease * 750))
  end
  if call('EXISTS', key('grace')) == 1 then
    return {}
  end
  local expired = call('ZRANGEBYSCORE', key('leases'), '-inf', now)
  for _, ref in ipairs(expired) do
    local task = load_ref(ref)
    task.losses = task.losses + 1
    put_back(task)
  end
  return expired
end

-- The broker keeps a queue in a list of the queue's name. If that is empty and a task is still
-- unclaimed, its message is lost.
function ops.recall_unclaimed(args)
  local recalled = {}
  for _, queue in ipairs(args.queues) do
    if call('LLEN', queue) == 0 then
      for _, ref in ipairs(call('ZRANGEBYSCORE', key('sent', queue), '-inf', now - args.seconds)) do
        local task = load_ref(ref)
        task.state = 'ready'
        save_task(task)
        call('ZREM', key('sent', queue), ref)
        take_turn(key('again', queue), ref)
        table.insert(recalled, ref)
      end
    end
  end
  return recalled
end
