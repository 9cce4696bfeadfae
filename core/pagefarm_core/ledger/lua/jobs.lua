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

function ops.add(args)
  if tonumber(job_field(args.id, 'run') or 0) >= args.fields.run then
    return false
  end
  forget(args.id)
  for field, value in pairs(args.fields) do
    call('HSET', key('job', args.id), field, value)
  end
  list_job(args.id, true)
  total_job(args.id, 1)
  if args.ended_at then
    call('ZADD', key('history'), args.ended_at, args.id)
  else
    add_tasks(args.id, { { name = 'split', queue = 'split', pages = args.pages } }, args.small)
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
  if tonumber(job_field(args.job, 'run') or 0) ~= args.run then
    return false
  end
  if not job_field(args.job, 'outcome') then
    if args.token and not held_task(args) then
      return false
    end
    drop_tasks(args.job)
    call('HSET', key('job', args.job), 'outcome', args.outcome)
    -- Should the caller die now, this chore stores the outcome for it.
    call('ZADD', key('chores'), now + args.lease / 2, 'settle:' .. args.job)
  end
  return job_field(args.job, 'outcome')
end

function ops.finish(args)
  local same_run = tonumber(job_field(args.job, 'run') or 0) == args.run
  if same_run and call('ZADD', key('history'), 'NX', args.ended_at, args.job) == 1 then
    update_job(args.job, args.fields)
    call('ZADD', key('chores'), now, 'settle:' .. args.job)
    return true
  end
  return false
end

-- A batch's totals go on counting the jobs that leave the history this way.
function ops.trim_history(args)
  local surplus = math.min(call('ZCARD', key('history')) - args.keep, 500)
  for _, id in ipairs(surplus > 0 and call('ZRANGE', key('history'), 0, surplus - 1) or {}) do
    forget(id, true)
  end
  return math.max(surplus, 0)
end
