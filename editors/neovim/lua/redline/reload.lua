-- Reloads a buffer whose file has changed on disk, without a question.

local server = require('redline.server')
local text = require('redline.text')

local api = vim.api
local M = {}

--- Notes the buffers that were opened before their file existed.
function M.watch_files()
  api.nvim_create_autocmd({ 'BufNewFile', 'BufReadPost' }, {
    group = api.nvim_create_augroup('redline.reload', {}),
    callback = function(event)
      vim.b[event.buf].redline_is_new = event.event == 'BufNewFile' or nil
    end,
  })
end

--- Unlike `:edit`, this keeps the buffer's options and its language servers.
---@param buffer integer
---@return boolean has_reloaded False if Neovim sees no change, as when it has already asked about this one.
local function reload_if_newer(buffer)
  local has_reloaded = false
  local answer = api.nvim_create_autocmd('FileChangedShell', {
    buffer = buffer,
    callback = function()
      has_reloaded, vim.v.fcs_choice = true, 'edit'
    end,
  })
  -- 'autoread' would read the file with its old line endings and encoding.
  local autoread = api.nvim_get_option_value('autoread', { scope = 'local' })
  vim.cmd(('setlocal noautoread | silent! checktime %d'):format(buffer))
  vim.cmd(autoread == nil and 'set autoread<' or autoread and 'setlocal autoread' or '')
  api.nvim_del_autocmd(answer)
  return has_reloaded
end

--- A buffer with unsaved text stays as it is, and so does the last copy of a deleted file.
---@param buffer integer
local function reload(buffer)
  if vim.bo[buffer].modified or vim.fn.filereadable(api.nvim_buf_get_name(buffer)) == 0 then
    return
  end
  text.keeping_views(buffer, function()
    -- For a file that was created meanwhile, `:checktime` always asks.
    if vim.b.redline_is_new or not reload_if_newer(buffer) then
      local shortmess = vim.o.shortmess
      -- Another Neovim's swap file would raise a question too.
      vim.opt.shortmess:append('A')
      vim.cmd('silent! keepalt keepjumps edit')
      vim.o.shortmess = shortmess
    end
  end)
end

---@param uris string[]
function M.reload(uris)
  if vim.fn.getcmdwintype() == '' then
    return vim.iter(uris):map(server.buffer_of):each(reload)
  end
  -- Neovim reloads nothing while the command-line window is open.
  api.nvim_create_autocmd('CmdwinLeave', {
    once = true,
    callback = vim.schedule_wrap(function()
      M.reload(uris)
    end),
  })
end

return M
