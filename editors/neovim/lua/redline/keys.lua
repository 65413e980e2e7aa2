-- The keys of a review.

local M = {}

---@class redline.Key
---@field action string A function of `redline.review`, and a name in `g:redline_keys`.
---@field default string
---@field label string
---@field needs_files? boolean Shown only where a proposal has several files.

---@type redline.Key[]
local KEYS = {
  { action = 'accept', default = '<LocalLeader>a', label = 'accept' },
  { action = 'reject', default = '<LocalLeader>r', label = 'reject' },
  { action = 'drop_hunk', default = '<LocalLeader>h', label = 'drop hunk' },
  { action = 'next_file', default = ']f', label = 'next file', needs_files = true },
  { action = 'previous_file', default = '[f', label = 'previous file', needs_files = true },
  { action = 'drop_file', default = '<LocalLeader>x', label = 'drop file', needs_files = true },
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
---@param has_files boolean
---@return string[]
function M.legend(has_files)
  local general, for_files = {}, {}
  for _, key in ipairs(KEYS) do
    local typed = vim.fn.keytrans(vim.keycode(chosen(key))):gsub('<Bslash>', '\\')
    table.insert(key.needs_files and for_files or general, typed .. ' ' .. key.label)
  end
  vim.list_extend(general, { ']c next change', ':q later' })
  return { table.concat(general, '  '), has_files and table.concat(for_files, '  ') or nil }
end

return M
