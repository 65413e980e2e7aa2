-- Takes the windows on a moved file along to its new name.

local server = require('redline.server')

local api = vim.api
local M = {}

--- A buffer that has been typed in stays as it is. Renaming it would make Neovim refuse the next `:write`.
---@param uri string
---@param new_uri string
function M.follow(uri, new_uri)
  local old = server.buffer_of(uri)
  if not old or vim.bo[old].modified or vim.fn.getcmdwintype() ~= '' then
    return
  end
  local new = vim.fn.bufadd(vim.fn.fnamemodify(vim.uri_to_fname(new_uri), ':.'))
  vim.bo[new].buflisted = true
  for _, window in ipairs(vim.fn.win_findbuf(old)) do
    if vim.wo[window].winfixbuf then
      return
    end
    api.nvim_win_call(window, function()
      local view = vim.fn.winsaveview()
      vim.cmd('silent keepalt keepjumps buffer ' .. new)
      vim.fn.winrestview(view)
    end)
  end
  if api.nvim_buf_is_valid(old) then
    api.nvim_buf_delete(old, {})
  end
end

return M
