-- Runs each line of JSON on stdin, `[code, arguments]`, in a coroutine, and answers with one.

--- Sends a command to redline, and waits for its outcome.
function _G.execute(name, parameters)
  local caller = coroutine.running()
  local command = { title = name, command = 'redline.' .. name, arguments = { parameters } }
  vim.lsp.get_clients({ name = 'redline' })[1]:exec_cmd(command, nil, function(failure, outcome)
    assert(coroutine.resume(caller, failure and failure.data or outcome))
  end)
  return coroutine.yield()
end

local function run(channel, line)
  local code, arguments = unpack(vim.json.decode(line))
  local is_ok, result = pcall(function()
    return assert(loadstring(code))(unpack(arguments))
  end)
  vim.fn.chansend(channel, vim.json.encode({ [is_ok and 'value' or 'error'] = result }) .. '\n')
end

local unfinished = ''
vim.fn.stdioopen({
  on_stdin = function(channel, pieces)
    local lines = vim.split(unfinished .. table.concat(pieces, '\n'), '\n')
    unfinished = table.remove(lines)
    for _, line in ipairs(lines) do
      coroutine.wrap(run)(channel, line)
    end
  end,
})
