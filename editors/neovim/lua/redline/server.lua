-- Starts the server, attaches it to every file, and runs its commands.

local message = require('redline.message')
local presses = require('redline.presses')

local M = {}

local START_PATIENCE_MS = 5000
local REPORT_INTERVAL_MS = 1000

---@return vim.lsp.Client?
function M.client()
  return vim.lsp.get_clients({ name = 'redline' })[1]
end

--- Why the server cannot start, if it cannot.
---@return string?
function M.obstacle()
  local cmd = vim.lsp.config.redline.cmd
  if not vim.lsp.is_enabled('redline') then
    return "redline is turned off. Run :lua vim.lsp.enable('redline')"
  elseif type(cmd) == 'table' and vim.fn.executable(cmd[1]) == 0 then
    return ('Cannot run %s. Install redline, then run `redline setup neovim`.'):format(cmd[1])
  end
end

--- Starts the server in `root`, or adds that folder to the one that runs.
---@param root? string
---@param buffer? integer To attach.
local function start(root, buffer)
  if not M.obstacle() then
    local config = vim.deepcopy(vim.lsp.config.redline) --[[@as vim.lsp.ClientConfig]]
    config.root_dir = root or vim.fn.getcwd()
    local reuse_client = vim.lsp.config.redline.reuse_client
    vim.lsp.start(config, { bufnr = buffer, attach = buffer ~= nil, reuse_client = reuse_client })
  end
end

---@param buffer? integer Without one, only the current folder's project is served.
local function serve(buffer)
  local config = assert(vim.lsp.config.redline)
  local root = config.root_dir
  if type(root) == 'function' then
    root(buffer or vim.api.nvim_get_current_buf(), function(found)
      start(found, buffer)
    end)
  else
    start(root or vim.fs.root(buffer or vim.fn.getcwd(), config.root_markers or {}), buffer)
  end
end

--- The file that `buffer` holds, if it is one on this machine.
---@param buffer integer
---@return string?
function M.file_of(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  local is_file = vim.bo[buffer].buftype == '' and name ~= '' and not name:find('^%a[%w+.-]+://')
  return is_file and vim.fn.isdirectory(name) == 0 and name or nil
end

--- The loaded buffer of `uri`. `vim.uri_to_bufnr` would make one.
---@param uri string
---@return integer?
function M.buffer_of(uri)
  local file = vim.uri_to_fname(uri)
  local buffer = vim.fn.bufloaded(file) == 1 and vim.fn.bufadd(file)
  return buffer and vim.api.nvim_buf_get_name(buffer) == file and buffer or nil
end

---@param buffer integer
local function attach(buffer)
  if vim.api.nvim_buf_is_loaded(buffer) and M.file_of(buffer) then
    serve(buffer)
  end
end

--- `vim.lsp.enable` alone misses files with no filetype, and a Neovim with no file open.
function M.attach_everywhere()
  vim.lsp.enable('redline')
  local group = vim.api.nvim_create_augroup('redline.server', {})
  vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufFilePost', 'BufWritePost' }, {
    group = group,
    callback = function(event)
      attach(event.buf)
    end,
  })
  -- Neovim 0.12 tells a server of a buffer's new name only when it is saved.
  vim.api.nvim_create_autocmd('BufFilePre', {
    group = group,
    callback = function(event)
      for _, client in ipairs(vim.lsp.get_clients({ name = 'redline', bufnr = event.buf })) do
        vim.lsp.buf_detach_client(event.buf, client.id)
      end
    end,
  })
  vim.api.nvim_create_autocmd('DirChanged', {
    group = group,
    pattern = { 'global', 'tabpage' },
    callback = function()
      serve()
    end,
  })
  vim.schedule(function()
    vim.iter(vim.api.nvim_list_bufs()):each(attach)
    -- A script's Neovim has nobody to review.
    if #vim.api.nvim_list_uis() > 0 and not vim.iter(vim.api.nvim_list_bufs()):any(M.file_of) then
      serve()
    end
  end)
end

--- Sends a notification of redline's own, which Neovim's types do not list.
---@param client vim.lsp.Client
---@param name string Without `redline/`.
---@param params table
function M.notify(client, name, params)
  client:notify('redline/' .. name --[[@as any]], params)
end

---@param text string Of the current buffer.
function M.send_whole_text(text)
  local buffer = vim.api.nvim_get_current_buf()
  for _, client in ipairs(vim.lsp.get_clients({ name = 'redline', bufnr = buffer })) do
    client:notify('textDocument/didChange', {
      textDocument = { uri = vim.uri_from_bufnr(buffer), version = vim.lsp.util.buf_versions[buffer] },
      contentChanges = { { text = text } },
    })
  end
end

--- Tells the server when the person uses this Neovim, so that calls come here and not to an idle one.
function M.report_use()
  local reported_at = -math.huge
  local function report()
    local client = M.client()
    if client then
      reported_at = vim.uv.now()
      M.notify(client, 'active', vim.empty_dict())
    end
  end
  local group = vim.api.nvim_create_augroup('redline.use', {})
  vim.api.nvim_create_autocmd('FocusGained', { group = group, callback = report })
  presses.watch(function()
    if vim.uv.now() - reported_at >= REPORT_INTERVAL_MS then
      report()
    end
  end)
end

--- Makes the folder of `file` a workspace folder, unless one holds it already.
---@param file string
function M.admit(file)
  local client = M.client()
  local is_held = vim.iter(client and client.workspace_folders or {}):any(function(folder)
    return vim.fs.relpath(vim.uri_to_fname(folder.uri), file) ~= nil
  end)
  if client and not is_held then
    start(vim.fs.dirname(file))
  end
end

--- Starts the server again if it has stopped.
---@return vim.lsp.Client?
local function running_client()
  if not M.client() and not M.obstacle() then
    serve()
    vim.iter(vim.api.nvim_list_bufs()):each(attach)
    vim.wait(START_PATIENCE_MS, function()
      return M.client() ~= nil
    end)
  end
  return M.client()
end

--- Runs a command of the server, and shows a failure.
---@param name string Without `redline.`.
---@param arguments any[]
---@param on_end fun(result: table?) Gets nothing after a failure.
function M.call(name, arguments, on_end)
  local client = running_client()
  if not client then
    message.show(M.obstacle() or 'redline did not start. See :checkhealth redline', vim.log.levels.WARN)
    return on_end()
  end
  local command = { title = name, command = 'redline.' .. name, arguments = arguments }
  client:exec_cmd(command, nil, function(failure, result)
    if failure then
      message.show(failure.message, vim.log.levels.ERROR)
    end
    on_end(result)
  end)
end

--- The server itself tells how a proposal ends, so only failures and dry runs are shown here.
---@param name string Without `redline.`.
---@param argument? table|string
---@param typed_in? 'command' Says that a person typed a tool's parameters.
function M.execute(name, argument, typed_in)
  M.call(name, { argument, typed_in }, function(outcome)
    if outcome and outcome.status == 'proposed' then
      message.show(outcome.summary)
    end
  end)
end

return M
