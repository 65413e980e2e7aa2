-- Keeps out of the way of someone who is typing.

local M = {}

local RETRY_MS = 10

---@return boolean
function M.is_visual()
  return vim.list_contains({ 'v', 'V', vim.keycode('<C-v>') }, vim.api.nvim_get_mode().mode)
end

--- True outside Normal and Visual mode, and in the command-line window.
---@return boolean
function M.is_typing()
  local is_at_rest = M.is_visual() or vim.list_contains({ 'n', 'nt' }, vim.api.nvim_get_mode().mode)
  return not is_at_rest or vim.fn.getcmdwintype() ~= ''
end

--- Runs `action` now, or once the typing ends.
---@param action fun()
function M.after_typing(action)
  if not M.is_typing() then
    return action()
  end
  vim.api.nvim_create_autocmd('ModeChanged', {
    once = true,
    callback = vim.schedule_wrap(function()
      M.after_typing(action)
    end),
  })
end

--- Runs `action` once no autocommand runs. Requests arrive while a formatter waits in one, and a write
--- or a reload made there would trigger no autocommands of its own.
---@param action fun()
function M.after_autocommands(action)
  if vim.fn.state('x') == '' then
    return action()
  end
  vim.defer_fn(function()
    M.after_autocommands(action)
  end, RETRY_MS)
end

return M
