-- How much there is to review: as text for a status line, and as a key that exists only while there is any.

local keys = require('redline.keys')

local M = {}

---@class redline.Counts
---@field mode? 'before'|'after'|'off'
---@field changes integer
---@field files integer

local START = '<Plug>(redline-start)'

local waiting = 0
---@type redline.Counts
local unreviewed = { changes = 0, files = 0 }

--- The key is left alone if the person has it, or one that starts with it.
---@param is_wanted boolean
local function offer_key(is_wanted)
  for _, lhs in ipairs(keys.chosen('start')) do
    local own = vim.iter(vim.api.nvim_get_keymap('n')):find(function(map)
      return vim.startswith(vim.keycode(map.lhs), vim.keycode(lhs))
    end)
    if is_wanted and not own then
      vim.keymap.set('n', lhs, START, { desc = 'Redline: review what waits' })
    elseif not is_wanted and own and own.rhs == START and own.desc then
      vim.keymap.del('n', lhs)
    end
  end
end

local function update()
  local parts = {}
  if waiting > 0 then
    table.insert(parts, ('%d to review'):format(waiting))
  end
  if unreviewed.changes > 0 then
    table.insert(parts, ('%d unreviewed'):format(unreviewed.changes))
  end
  if (#parts > 0) ~= (vim.g.redline_status ~= '') then
    offer_key(#parts > 0)
  end
  vim.g.redline_status, vim.g.redline_mode = table.concat(parts, ', '), unreviewed.mode
  vim.cmd.redrawstatus({ bang = true })
  vim.api.nvim_exec_autocmds('User', { pattern = 'RedlineStatus', modeline = false })
end

---@param count integer
function M.set_waiting(count)
  waiting = count
  update()
end

---@param counts redline.Counts
function M.set_unreviewed(counts)
  local is_first = unreviewed.changes == 0 and counts.changes > 0
  unreviewed = counts
  update()
  -- In this mode nothing else says that an agent is at work.
  if is_first and counts.mode == 'after' then
    local lhs = keys.chosen('start')[1]
    local how = lhs and vim.fn.maparg(lhs, 'n') == START and keys.typed('start') or ':Redline step'
    require('redline.message').show(('There are unreviewed changes. %s steps through them.'):format(how))
  end
end

---@return redline.Counts
function M.unreviewed()
  return unreviewed
end

return M
