-- The plugin's keys: those of a review, those that step through changes, the replace panel's, and those that start them.

local M = {}

---@alias redline.KeyGroup 'main'|'more'|'files'|'clash'|'step'|'step_more'|'panel'|'global'

---@class redline.Key
---@field [1] string Its name in `g:redline_keys`, and that of its action.
---@field [2] string[] Its defaults. A legend has the first.
---@field [3] string Its label.
---@field [4] redline.KeyGroup The legend that has it.
---@field unreviewed? string|false Its label in a review of unreviewed changes, or false if it has no use there.

---@type redline.Key[]
local KEYS = {
  { 'accept', { '<CR>', '<LocalLeader>a' }, 'accept', 'main', unreviewed = 'keep all' },
  { 'reject', { '<BS>', '<LocalLeader>r' }, 'reject', 'main', unreviewed = 'revert all' },
  { 'drop_hunk', { '<LocalLeader>h' }, 'drop hunk', 'main', unreviewed = 'revert hunk' },
  { 'next_change', { '<Tab>' }, 'next', 'main' },
  { 'help', { 'g?' }, 'more keys', 'main' },
  { 'comment', { '<LocalLeader>m' }, 'comment on this line', 'more' },
  { 'note', { '<LocalLeader>n' }, 'note', 'more' },
  { 'previous_change', { '<S-Tab>' }, 'previous', 'more' },
  { 'columns', { '<LocalLeader>s' }, 'one or two columns', 'more' },
  { 'list', { '<LocalLeader>l' }, 'list proposals', 'more', unreviewed = false },
  {
    'accept_rest',
    { '<LocalLeader>A' },
    'accept, and review the rest afterwards',
    'more',
    unreviewed = false,
  },
  { 'reject_rest', { '<LocalLeader>R' }, 'reject the rest', 'more', unreviewed = false },
  { 'next_file', { ']f' }, 'next file', 'files' },
  { 'previous_file', { '[f' }, 'previous file', 'files' },
  { 'pick_file', { '<LocalLeader>f' }, 'list files', 'files' },
  { 'drop_file', { '<LocalLeader>x' }, 'drop file', 'files', unreviewed = 'revert file' },
  { 'take_current', { '<LocalLeader>c' }, 'take current', 'clash' },
  { 'take_proposed', { '<LocalLeader>p' }, 'take proposed', 'clash' },
  { 'step_keep', { '<CR>' }, 'keep', 'step' },
  { 'step_revert', { '<BS>' }, 'revert', 'step' },
  { 'step_next', { '<Tab>' }, 'next', 'step' },
  { 'step_comment', { 'c' }, 'comment', 'step' },
  { 'step_leave', { '<Esc>' }, 'leave', 'step' },
  { 'step_help', { 'g?' }, 'more', 'step' },
  { 'step_previous', { '<S-Tab>' }, 'previous', 'step_more' },
  { 'step_keep_all', { 'Y' }, 'keep all', 'step_more' },
  { 'step_revert_all', { 'X' }, 'revert all', 'step_more' },
  { 'step_mode', { 'M' }, 'mode', 'step_more' },
  { 'step_list', { 'Q' }, 'quickfix list', 'step_more' },
  { 'panel_accept', { '<LocalLeader>a' }, 'accept all', 'panel' },
  { 'panel_skip', { '<LocalLeader>h' }, 'skip match', 'panel' },
  { 'panel_source', { 'gd' }, 'go to source', 'panel' },
  { 'panel_close', { '<LocalLeader>r' }, 'close', 'panel' },
  { 'panel', { '<Leader>S' }, 'search and replace', 'global' },
  { 'start', { '<Leader>v' }, 'review', 'global' },
}

--- The person's own keys for `name`, or the defaults.
---@param name string
---@return string[]
function M.chosen(name)
  local own = (vim.g.redline_keys or {})[name]
  if own ~= nil then
    return type(own) == 'table' and own or { own or nil }
  end
  return vim.iter(KEYS):find(function(key)
    return key[1] == name
  end)[2]
end

--- The key as it is typed, with leaders spelled out.
---@param name string
---@return string
function M.typed(name)
  return (vim.fn.keytrans(vim.keycode(M.chosen(name)[1] or '')):gsub('<Bslash>', '\\'))
end

--- Maps the key of each of `actions` in `buffer`.
---@param buffer integer
---@param actions table<string, function>
function M.map(buffer, actions)
  for _, key in ipairs(KEYS) do
    for _, lhs in ipairs(actions[key[1]] and M.chosen(key[1]) or {}) do
      local nowait = vim.startswith(key[4], 'step')
      vim.keymap.set(
        'n',
        lhs,
        actions[key[1]],
        { buffer = buffer, nowait = nowait, desc = 'Redline: ' .. key[3] }
      )
    end
  end
end

---@param group redline.KeyGroup
---@param is_unreviewed? boolean
---@return string[]
function M.legend(group, is_unreviewed)
  local entries = {}
  for _, key in ipairs(KEYS) do
    local label = key[3] ---@type string|false
    if is_unreviewed and key.unreviewed ~= nil then
      label = key.unreviewed
    end
    if key[4] == group and label and M.chosen(key[1])[1] then
      table.insert(entries, M.typed(key[1]) .. ' ' .. label)
    end
  end
  return entries
end

--- Fills lines of `width` with the entries of a legend, and splits none of them.
---@param entries string[]
---@param width integer
---@return string[]
function M.lines(entries, width)
  local lines = {}
  for _, entry in ipairs(entries) do
    if #lines > 0 and vim.fn.strwidth(lines[#lines] .. '  ' .. entry) <= width then
      lines[#lines] = lines[#lines] .. '  ' .. entry
    else
      table.insert(lines, entry)
    end
  end
  return lines
end

return M
