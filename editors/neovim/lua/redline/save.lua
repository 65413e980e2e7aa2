-- Saves the buffers that took an accepted edit, as agents read the disk.

local message = require('redline.message')

local M = {}

---@param buffer integer
---@return string
local function stamp(buffer)
  local file = vim.uv.fs_stat(vim.api.nvim_buf_get_name(buffer))
  return file and ('%d.%d'):format(file.mtime.sec, file.mtime.nsec) or ''
end

--- Notes the state of each file as Neovim reads or writes it.
function M.watch_files()
  vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufWritePost' }, {
    group = vim.api.nvim_create_augroup('redline.save', {}),
    callback = function(event)
      if event.match == vim.api.nvim_buf_get_name(event.buf) then
        vim.b[event.buf].redline_stamp = stamp(event.buf)
      end
    end,
  })
end

---@param buffer integer
local function write(buffer)
  -- `:write` would ask, and take the next `y` that is typed for an answer.
  if (vim.b[buffer].redline_stamp or stamp(buffer)) ~= stamp(buffer) then
    error('it has changed on disk. Check it, then :w', 0)
  end
  vim.cmd('silent write ++p')
end

---@param uris string[]
function M.write(uris)
  for _, uri in ipairs(uris) do
    local buffer = vim.uri_to_bufnr(uri)
    if vim.api.nvim_buf_is_loaded(buffer) then
      local failure = vim.api.nvim_buf_call(buffer, function()
        return select(2, pcall(write, buffer))
      end)
      if failure then
        local text = ('%s is not saved: %s'):format(
          vim.fn.bufname(buffer),
          failure:match('E%d+:.*') or failure
        )
        -- After the server's own line about the edit.
        vim.defer_fn(function()
          message.show(text, vim.log.levels.WARN)
        end, 200)
      end
    end
  end
end

return M
