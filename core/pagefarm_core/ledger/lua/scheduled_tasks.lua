-- Small tasks of the API's, such as finalizing an ended job. Taking one only puts it off, so it
-- comes round again if its replica dies.

function ops.schedule_task(args)
  local job = string.match(args.task, '^settle:(.+)$')
  if job then -- whoever asks for this doubts that the store and the ledger agree
    call('HDEL', key('job', job), 'just_ended')
  end
  call('ZADD', key('chores'), args.keep_existing and 'NX' or 'CH', now + args.delay, args.task)
  return true
end

function ops.take_scheduled_task(args)
  local task = call('ZRANGEBYSCORE', key('chores'), '-inf', now, 'LIMIT', 0, 1)[1]
  if not task then
    return false
  end
  call('ZADD', key('chores'), now + args.seconds, task)
  return { task = task, due = call('ZSCORE', key('chores'), task) }
end

-- A task that was scheduled anew in the meantime stays.
function ops.end_scheduled_task(args)
  if call('ZSCORE', key('chores'), args.task) == args.due then
    call('ZREM', key('chores'), args.task)
  end
  return true
end
