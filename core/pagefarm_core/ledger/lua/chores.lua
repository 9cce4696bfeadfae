-- Small tasks of the API's, such as tidying an ended job. Taking one only puts it off, so it
-- comes round again if its replica dies.

function ops.schedule_chore(args)
  call('ZADD', key('chores'), args.keep_existing and 'NX' or 'CH', now + args.delay, args.chore)
  return true
end

function ops.take_chore(args)
  local chore = call('ZRANGEBYSCORE', key('chores'), '-inf', now, 'LIMIT', 0, 1)[1]
  if not chore then
    return false
  end
  call('ZADD', key('chores'), now + args.seconds, chore)
  return { chore = chore, due = call('ZSCORE', key('chores'), chore) }
end

-- A chore that was scheduled anew in the meantime stays.
function ops.end_chore(args)
  if call('ZSCORE', key('chores'), args.chore) == args.due then
    call('ZREM', key('chores'), args.chore)
  end
  return true
end
