-- A job's life. It ends in two steps, so that the store never says less than Redis does: `seal`
-- fixes the outcome, the caller stores it, and `finish` shows it.

local function forget(id, keep_totals)
  if not job_field(id, 'state') then
    return
  end
  drop_tasks(id)
  list_job(id, false)
  if not keep_totals then
    total_job(id, -1)
  end
  call('ZREM', key('history'), id)
  call('DEL', key('job', id))
end

-- An erased job's id can come back, so a run is known by its listing entry, which has its time.
local function is_run(args)
  return job_field(args.job, 'entry') == args.entry
    and tonumber(job_field(args.job, 'run')) == args.run
end

-- Whether the ledger has this job, and knows at least as much of it as the caller.
local function is_current(id, fields)
  if job_field(id, 'entry') ~= fields.entry then
    return false
  end
  local run = tonumber(job_field(id, 'run'))
  return run > fields.run or (run == fields.run and (job_field(id, 'outcome') or not fields.outcome))
end

-- With `counted`, the job may have left the history, and then is in its batch's totals already.
function ops.add(args)
  if is_current(args.id, args.fields) then
    return false
  end
  local counted = args.counted and not job_field(args.id, 'state')
  forget(args.id)
  for field, value in pairs(args.fields) do
    call('HSET', key('job', args.id), field, value)
  end
  for _, scope in ipairs(batch_scopes(args.id)) do
    if not counted or unlisted_jobs(scope) <= 0 then
      total_in(scope, args.id, 1)
    end
  end
  list_job(args.id, true)
  if args.ended_at then
    call('ZADD', key('history'), counted and now or args.ended_at, args.id)
  else
    local split = { name = 'split', queue = 'split', pages = args.pages, untried = args.is_new }
    add_tasks(args.id, { split }, args.small)
  end
  return true
end

-- With a token, only the attempt that holds that task may drop the job.
function ops.forget(args)
  if args.token and not held_task(args) then
    return false
  end
  forget(args.job)
  return true
end

-- The first outcome wins. With a token, only the attempt that holds that task may set it.
function ops.seal(args)
  if not is_run(args) then
    return false
  end
  if not job_field(args.job, 'outcome') then
    if args.token and not held_task(args) then
      return false
    end
    drop_tasks(args.job)
    call('HSET', key('job', args.job), 'outcome', args.outcome)
    -- Should the caller die now, this scheduled task stores the outcome for it.
    call('ZADD', key('chores'), now + args.lease / 2, 'settle:' .. args.job)
  end
  return job_field(args.job, 'outcome')
end

function ops.finish(args)
  if is_run(args) and call('ZADD', key('history'), 'NX', args.ended_at, args.job) == 1 then
    update_job(args.job, args.fields)
    call('HSET', key('job', args.job), 'just_ended', 1)
    redis.pcall('PUBLISH', key('ended'), args.job) -- a user may lack the right to channels
    call('ZADD', key('chores'), now, 'settle:' .. args.job)
    return true
  end
  return false
end

-- A batch's totals go on counting the jobs that leave the history this way. A rebuild counts them
-- anew, and none may leave meanwhile.
function ops.trim_history(args)
  if call('EXISTS', key('rebuilding')) == 1 then
    return 0
  end
  local surplus = math.min(call('ZCARD', key('history')) - args.keep, 500)
  for _, id in ipairs(surplus > 0 and call('ZRANGE', key('history'), 0, surplus - 1) or {}) do
    forget(id, true)
  end
  return math.max(surplus, 0)
end
