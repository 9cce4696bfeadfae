-- The ledger's keys, format 1. The files of this folder are joined into one script, in the order
-- that script.py gives. Every operation is atomic, and safe to repeat after a lost reply.
--
-- pf:job:<job>                  hash  job (JSON), state, owner, priority, batch, entry, run, total,
--                                     done, degraded, failed, doubtful, warnings, started, outcome
--                                     (JSON), left:<queue> (its unfinished tasks there),
--                                     escalated (when its doubtful pages were queued), read (pages, this run),
--                                     just_ended (until it is first finalized)
-- pf:tasks:<job>                hash  task name -> {queue, pages, spec, state, token, worker, ...}
-- pf:list:<scope>:<state>       zset  <created>:<job>, for listings; a scope is <owner or *>/<batch>
-- pf:list:<scope>:doubtful-<state>  zset  the same, of the jobs with doubtful pages
-- pf:batch:<scope>              hash  a batch's totals
-- pf:history                    zset  ended job -> when
-- pf:ended                      channel  the id of each job as it ends
-- pf:chores                     zset  scheduled tasks: <kind>:<job> -> when it is due
--
-- A task is known as <job>/<name>. It is ready, then sent to the broker, running, and done.
-- pf:ready:<queue>:<job>        list  the job's ready tasks
-- pf:owners:<queue>:<priority>  zset  owners with ready tasks -> turn
-- pf:<lane>:<queue>:<priority>:<owner>  zset  jobs -> turn; the lanes are express, fresh and active
-- pf:express_had_turn           set   owners' lanes whose last pick was an express job
-- pf:again:<queue>              zset  tasks that came back, which go before all others
-- pf:sent:<queue>               zset  task -> when its message was sent
-- pf:waiting:<queue>            zset  ready and sent tasks -> since when
-- pf:backlog                    hash  waiting:<queue>, running:<queue> -> pages; busy:<queue> -> tasks
-- pf:leases                     zset  running task -> when its lease ends
-- pf:holds                      hash  destination -> the running task that may write there
-- pf:progress:<queue>           str   when the queue last finished an escalated page
-- pf:turn                       int   the last turn given out
--
-- pf:slots, pf:slots:alive      hash slot -> report (JSON); zset slot -> when it counts as gone
-- pf:idle:<queue>               zset  slots waiting for a task -> when they count as gone
-- pf:versions                   hash  queue -> the versions it last reported (JSON)
-- pf:watched, pf:grace                when leases were last checked; set while they can't expire
--
-- See the Python modules for the rest: identity.py for pf:farm; faults.py for pf:fault, pf:stall:<job>,
-- pf:probe and pf:store_checks; rebuilds.py for pf:epoch, pf:whole, pf:whole_at, pf:history_jobs,
-- pf:rebuilding and pf:rebuilt; and pf:lock:<name>, pf:counters, pf:webhooks, pf:webhooks_listed.
-- The API's mineru_api/sharing.py has pf:reading:<digest>.

local ops = {}
local call = redis.call
local time = call('TIME')
local now = time[1] + math.floor(time[2] / 1000) / 1000

local function key(...)
  return 'pf:' .. table.concat({ ... }, ':')
end

local function first(zset)
  return call('ZRANGE', zset, 0, 0)[1]
end

local function job_field(id, field)
  return call('HGET', key('job', id), field)
end

local function load_task(id, name)
  local stored = call('HGET', key('tasks', id), name)
  return stored and cjson.decode(stored) or nil
end

local function load_ref(ref)
  return load_task(string.match(ref, '^([^/]+)/(.+)$'))
end

local function save_task(task)
  call('HSET', key('tasks', task.job), task.name, cjson.encode(task))
end

local function ref_of(task)
  return task.job .. '/' .. task.name
end

-- Counts drop their field at zero, so that an idle ledger holds nothing for them.
local function count(hash, field, amount)
  if amount ~= 0 and call('HINCRBY', hash, field, amount) == 0 then
    call('HDEL', hash, field)
  end
end
