-- Loads a closed file for a short while, as most language servers check only open files.
-- No autocommand runs for it, so to other plugins and to redline's server it stays closed.

local api = vim.api
local M = {}

--- While a file is open, a server misses its changes on disk, so it stays loaded only this long.
local LIFE_MS = 30000

---@class redline.Hidden
---@field was_known boolean Neovim had a buffer for it, which a quickfix list may name.

---@type table<integer, redline.Hidden>
local hidden = {}
--- The buffers that were unloaded here. Their errors went with them, and were not mended.
---@type table<integer, true>
M.unloaded = {}

---@param buffer integer
---@return boolean
function M.is_hidden(buffer)
  return hidden[buffer] ~= nil and api.nvim_buf_is_loaded(buffer)
end

--- The running language servers that would take `file`, and its filetype.
---@param file string
---@return vim.lsp.Client[], string?
local function servers_for(file)
  local filetype = vim.filetype.match({ filename = file })
  local takes_it = function(client)
    return vim.list_contains(client.config.filetypes or {}, filetype)
      and (not client.root_dir or vim.fs.relpath(client.root_dir, file) ~= nil)
  end
  return vim.tbl_filter(takes_it, vim.lsp.get_clients()), filetype
end

--- Makes it an ordinary buffer, as the person or another server has taken it up.
---@param buffer integer
local function reveal(buffer)
  if not M.is_hidden(buffer) then
    return
  end
  hidden[buffer] = nil
  -- Neovim 0.12 fails on a diagnostic whose line is gone once the file is read again.
  vim.diagnostic.reset(nil, buffer)
  api.nvim_buf_call(buffer, function()
    vim.cmd('silent! set swapfile<')
    vim.cmd(vim.bo.modified and 'doautocmd BufReadPost' or 'silent! keepalt keepjumps edit')
    vim.bo.filetype = vim.bo.filetype
  end)
end

---@param buffer integer
function M.unload(buffer)
  if not M.is_hidden(buffer) or vim.bo[buffer].modified or vim.fn.bufwinid(buffer) ~= -1 then
    return reveal(buffer)
  end
  local was_known = hidden[buffer].was_known
  hidden[buffer], M.unloaded[buffer] = nil, was_known or nil
  vim.diagnostic.reset(nil, buffer)
  pcall(api.nvim_buf_delete, buffer, { unload = was_known })
  if was_known then
    vim.cmd(('silent! call setbufvar(%d, "&swapfile", &g:swapfile)'):format(buffer))
  end
end

--- Returns nothing where no server would look at `file`.
---@param file string
---@return integer? buffer
function M.load(file)
  local servers, filetype = servers_for(file)
  if #servers == 0 or vim.fn.filereadable(file) == 0 then
    return nil
  end
  local state, ignored = { was_known = vim.fn.bufexists(file) == 1 }, vim.o.eventignore
  vim.o.eventignore = 'all'
  local buffer = vim.fn.bufadd(file)
  vim.bo[buffer].swapfile = false
  pcall(vim.fn.bufload, buffer)
  vim.bo[buffer].filetype = filetype or ''
  vim.o.eventignore = ignored
  -- These draw the diagnostics that came while it was unloaded, and would fail on a later text.
  for _, waiting in ipairs(api.nvim_get_autocmds({ event = 'BufReadPost', buffer = buffer })) do
    if waiting.once and waiting.id and type(waiting.callback) == 'function' then
      pcall(waiting.callback, { buf = buffer, event = waiting.event })
      pcall(api.nvim_del_autocmd, waiting.id)
    end
  end
  hidden[buffer], M.unloaded[buffer] = state, nil
  for _, server in ipairs(servers) do
    vim.lsp.buf_attach_client(buffer, server.id)
  end
  local reveal_soon = function()
    vim.schedule(function()
      reveal(buffer)
    end)
    return true
  end
  api.nvim_create_autocmd('BufWinEnter', { buffer = buffer, callback = reveal_soon })
  api.nvim_buf_attach(buffer, false, { on_lines = reveal_soon })
  vim.defer_fn(function()
    if hidden[buffer] == state then
      M.unload(buffer)
    end
  end, LIFE_MS)
  return buffer
end

return M
