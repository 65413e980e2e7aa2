-- The keys of a review.

local M = {}

---@class redline.Key
---@field action string A function of `redline.review`, and a name in `g:redline_keys`.
---@field default string
---@field label string
---@field group? 'files'|'clash' Shown only where a proposal has several files, or a clash.

---@type redline.Key[]
local KEYS = {
  { action = 'accept', default = '<LocalLeader>a', label = 'accept' },
  { action = 'reject', default = '<LocalLeader>r', label = 'reject' },
  { action = 'drop_hunk', default = '<LocalLeader>h', label = 'drop hunk' },
  { action = 'next_file', default = ']f', label = 'next file', group = 'files' },
  { action = 'previous_file', default = '[f', label = 'previous file', group = 'files' },
  { action = 'drop_file', default = '<LocalLeader>x', label = 'drop file', group = 'files' },
  { action = 'take_current', default = '<LocalLeader>c', label = 'take current', group = 'clash' },
  { action = 'take_proposed', default = '<LocalLeader>p', label = 'take proposed', group = 'clash' },
}

---@param key redline.Key
---@return string
local function chosen(key)
  return (vim.g.redline_keys or {})[key.action] or key.default
end

---@param buffer integer
---@param actions table<string, function>
function M.map(buffer, actions)
  for _, key in ipairs(KEYS) do
    vim.keymap.set(
      'n',
      chosen(key),
      actions[key.action],
      { buffer = buffer, desc = 'Redline: ' .. key.label }
    )
  end
end

--- The keys as they are typed, with leaders spelled out.
---@param group? 'files'|'clash'
---@return string
function M.legend(group)
  local entries = {}
  for _, key in ipairs(KEYS) do
    if key.group == group then
      local typed = vim.fn.keytrans(vim.keycode(chosen(key))):gsub('<Bslash>', '\\')
      table.insert(entries, typed .. ' ' .. key.label)
    end
  end
  return table.concat(vim.list_extend(entries, group and {} or { ']c next change', ':q later' }), '  ')
end

return M
