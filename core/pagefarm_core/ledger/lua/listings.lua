-- The listings of jobs by state, and the totals of batches.

local BATCH_TOTALS_SECONDS = 90 * 24 * 3600
local PAGE_COUNTS = { 'total', 'done', 'degraded', 'failed' }

local function batch_scopes(id)
  local batch = job_field(id, 'batch')
  return batch and { job_field(id, 'owner') .. '/' .. batch, '*/' .. batch } or {}
end

local function list_job(id, listed)
  local scopes = { job_field(id, 'owner') .. '/', '*/', unpack(batch_scopes(id)) }
  local state, entry = job_field(id, 'state'), job_field(id, 'entry')
  for _, scope in ipairs(scopes) do
    if listed then
      call('ZADD', key('list', scope, state), 0, entry)
    else
      call('ZREM', key('list', scope, state), entry)
    end
  end
end

-- Adds the job to its batch's totals, or with a sign of -1 takes it out.
local function total_job(id, sign)
  for _, scope in ipairs(batch_scopes(id)) do
    local totals = key('batch', scope)
    count(totals, 'jobs:' .. job_field(id, 'state'), sign)
    for _, pages in ipairs(PAGE_COUNTS) do
      count(totals, 'pages:' .. pages, sign * (job_field(id, pages) or 0))
    end
    local state, total = job_field(id, 'state'), job_field(id, 'total')
    if state == 'queued' and not total then
      count(totals, 'unsplit', sign)
    elseif state == 'queued' or state == 'running' then
      count(totals, 'pages_left', sign * (total - job_field(id, 'done')))
    end
    if job_field(id, 'code') then
      count(totals, 'code:' .. job_field(id, 'code'), sign)
    end
    call('EXPIRE', totals, BATCH_TOTALS_SECONDS)
  end
end

local function update_job(id, fields)
  total_job(id, -1)
  if fields.state then
    list_job(id, false)
  end
  for field, value in pairs(fields) do
    call('HSET', key('job', id), field, value)
  end
  if fields.state then
    list_job(id, true)
  end
  total_job(id, 1)
end
