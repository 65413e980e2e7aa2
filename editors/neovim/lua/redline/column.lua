-- A diff in one window: the new text, which can be edited, with the removed lines drawn into it.

local keys = require('redline.keys')
local paint = require('redline.paint')
local text = require('redline.text')

local api = vim.api
local M = {}

local CONTEXT_LINES = 3

--- A buffer of one empty line has no text.
---@param buffer integer
---@return string[]
local function lines_of(buffer)
  local lines = text.lines(buffer)
  return #lines == 1 and lines[1] == '' and {} or lines
end

---@param buffers redline.Sides
---@return redline.Change[]
function M.changes(buffers)
  local old = lines_of(buffers.old)
  return vim.tbl_map(function(hunk)
    local removed = vim.list_slice(old, hunk.old_start + 1, hunk.old_end)
    return { line = hunk.new_start, count = hunk.new_end - hunk.new_start, removed = removed }
  end, text.hunks_between(old, lines_of(buffers.new)))
end

--- The line, from 1, on which the cursor stands for a change.
---@param buffer integer
---@param change redline.Change
---@return integer
function M.line_of(buffer, change)
  return math.min(change.line + 1, api.nvim_buf_line_count(buffer))
end

--- Folds what lies far from every change, as diff mode does.
---@param changes redline.Change[]
local function fold_between(changes)
  local function fold(first, last)
    if last > first then
      vim.cmd(('%d,%dfold'):format(first, last))
    end
  end
  vim.cmd('normal! zE')
  local first = 1
  for _, change in ipairs(changes) do
    fold(first, change.line - CONTEXT_LINES)
    first = change.line + change.count + CONTEXT_LINES + 1
  end
  fold(first, #changes > 0 and vim.fn.line('$') or 0)
end

--- Run this in the window of the new side.
---@param buffers redline.Sides
---@param folds? boolean Whether to make the folds anew. Otherwise only those that hide a change are opened.
function M.draw(buffers, folds)
  local changes = M.changes(buffers)
  if folds then
    fold_between(changes)
  end
  for _, change in ipairs(folds and {} or changes) do
    local line = M.line_of(buffers.new, change)
    vim.cmd(('silent! %d,%dfoldopen!'):format(line, math.max(line, change.line + change.count)))
  end
  paint.changes(
    buffers.new,
    changes,
    { has_gutter = true, rest = keys.typed('columns') .. ' shows both sides.' }
  )
end

--- Puts the old lines back for the change at `line`, if there is one.
---@param buffers redline.Sides
---@param line integer From 1.
function M.drop_hunk(buffers, line)
  for _, change in ipairs(M.changes(buffers)) do
    local first = M.line_of(buffers.new, change)
    if first <= line and line <= math.max(first, change.line + change.count) then
      local last = #lines_of(buffers.new) == 0 and 1 or change.line + change.count
      api.nvim_buf_set_lines(buffers.new, change.line, last, true, change.removed)
      return M.draw(buffers)
    end
  end
end

return M
