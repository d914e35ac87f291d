-- For clients.py: posts the form with a new number for @N@ each time, and counts only whole answers.

local threads, form, number = {}, nil, os.time() % 100000 * 10000
whole = 0

function setup(thread)
    table.insert(threads, thread)
end

function init(args)
    form = args[1]
    wrk.headers["Content-Type"] = "application/x-www-form-urlencoded"
end

function request()
    number = number + 1
    return wrk.format("POST", nil, nil, (form:gsub("@N@", number)))
end

function response(status, _, body)
    if status == 200 and body:find('"EOF"', 1, true) and not body:find('"EXCEPTION"', 1, true) then
        whole = whole + 1
    end
end

function done(summary, latency)
    local answers, errors = threads[1]:get("whole"), summary.errors
    local failed = summary.requests - answers + errors.connect + errors.read + errors.write + errors.timeout
    print(string.format('{"rate": %f, "p99": %f, "failed": %d}',
        answers / summary.duration * 1e6, latency:percentile(99) / 1000, failed))
end
