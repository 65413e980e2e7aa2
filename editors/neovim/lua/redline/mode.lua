-- Keeps out of the way of someone who is typing.

local M = {}

--- True outside Normal and Visual mode, and in the command-line window.
---@return boolean
function M.is_typing()
  local at_rest = { 'n', 'nt', 'v', 'V', vim.keycode('<C-v>') }
  return not vim.list_contains(at_rest, vim.api.nvim_get_mode().mode) or vim.fn.getcmdwintype() ~= ''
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

return M
