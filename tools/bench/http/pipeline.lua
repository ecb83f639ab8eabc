-- For wrk: sends as many requests at once as the argument says, and ends with "done REQUESTS MICROSECONDS ERRORS".

local batch

function init(arguments)
  batch = string.rep(wrk.format(), tonumber(arguments[1]))
end

function request()
  return batch
end

function done(summary)
  local errors = 0
  for _, count in pairs(summary.errors) do
    errors = errors + count
  end
  print(string.format("done %d %d %d", summary.requests, summary.duration, errors))
end
