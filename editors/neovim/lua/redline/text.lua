-- Changes the lines of a buffer, and leaves the person where they were.

local mode = require('redline.mode')

local api = vim.api
local M = {}

---@class redline.Hunk Rows count from 0, and an end is exclusive.
---@field old_start integer
---@field old_end integer
---@field new_start integer
---@field new_end integer

--- Each change costs Neovim's LSP client much more than its lines do, so more than this become one.
local MOST_HUNKS = 200

---@diagnostic disable-next-line: deprecated
local diff = vim.text.diff or vim.diff

---@param buffer integer
---@return string[]
function M.lines(buffer)
  return api.nvim_buf_get_lines(buffer, 0, -1, true)
end

---@param old string[]
---@param new string[]
---@return redline.Hunk[]
function M.hunks_between(old, new)
  local function joined(lines)
    return #lines > 0 and table.concat(lines, '\n') .. '\n' or ''
  end
  local found = diff(joined(old), joined(new), { result_type = 'indices', indent_heuristic = true })
  return vim.tbl_map(function(hunk)
    -- The diff counts from 1, but names an empty range by the line before it.
    local old_start, new_start = hunk[1] - math.min(hunk[2], 1), hunk[3] - math.min(hunk[4], 1)
    return {
      old_start = old_start,
      old_end = old_start + hunk[2],
      new_start = new_start,
      new_end = new_start + hunk[4],
    }
  end, found --[[@as integer[][] ]])
end

--- Changes only the lines that differ.
---@param buffer integer
---@param lines string[]
function M.set_lines(buffer, lines)
  local hunks = M.hunks_between(M.lines(buffer), lines)
  if #hunks > MOST_HUNKS then
    hunks[1].old_end, hunks[1].new_end = hunks[#hunks].old_end, hunks[#hunks].new_end
    hunks = { hunks[1] }
  end
  for hunk in vim.iter(hunks):rev() do
    local new = vim.list_slice(lines, hunk.new_start + 1, hunk.new_end)
    api.nvim_buf_set_lines(buffer, hunk.old_start, hunk.old_end, true, new)
  end
end

---@param line integer From 1.
---@param hunks redline.Hunk[]
---@return integer
function M.line_after(line, hunks)
  local shift = 0
  for _, hunk in ipairs(hunks) do
    if line <= hunk.old_start then
      break
    elseif line <= hunk.old_end then
      return math.min(line + shift, math.max(hunk.new_end, hunk.new_start + 1))
    end
    shift = hunk.new_end - hunk.old_end
  end
  return line + shift
end

--- Runs `action` in `buffer`. Each window then shows the same code as before, with the same selection.
---@param buffer integer
---@param action fun()
---@return string? failure The error that `action` raised.
function M.keeping_views(buffer, action)
  local before, views = M.lines(buffer), {}
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    views[window] = api.nvim_win_call(window, vim.fn.winsaveview)
  end
  local anchor = vim.fn.getpos('v')
  local failure = api.nvim_buf_call(buffer, function()
    return select(2, pcall(action))
  end)
  local hunks = next(views) and M.hunks_between(before, M.lines(buffer)) or {}
  if views[api.nvim_get_current_win()] and mode.is_visual() then
    anchor[2] = M.line_after(anchor[2], hunks)
    vim.fn.setpos('.', anchor)
    vim.cmd('normal! o')
  end
  for window, view in pairs(views) do
    view.lnum = M.line_after(view.lnum, hunks)
    view.topline = view.topline > 1 and M.line_after(view.topline, hunks) or 1
    api.nvim_win_call(window, function()
      vim.fn.winrestview(view)
    end)
  end
  return failure
end

return M
