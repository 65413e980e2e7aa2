-- The unreviewed changes of each file, drawn in its own buffer.

local message = require('redline.message')
local mode = require('redline.mode')
local paint = require('redline.paint')
local server = require('redline.server')

local api = vim.api
local M = {}

--- By file name, as the server last listed them.
---@type table<string, redline.Change[]>
local by_file = {}
--- The buffers that are, or may be, drawn wrongly.
---@type table<integer, true>
local due = {}
---@type table<integer, true>
local followed = {}

---@param buffer integer
---@return redline.Change[]
function M.of(buffer)
  return by_file[api.nvim_buf_get_name(buffer)] or {}
end

--- Whether the buffer is the server's copy of a file that is gone, or is no text.
---@param buffer integer
---@return boolean
local function is_stand_in(buffer)
  return vim.fs.normalize(api.nvim_buf_get_name(buffer)):find('/%.redline/old/.+%.diff$') ~= nil
end

local function draw_due()
  for buffer in pairs(due) do
    if api.nvim_buf_is_loaded(buffer) then
      local changes = M.of(buffer)
      -- A stand-in's own lines are the removed ones, so only its note is drawn.
      if changes[1] and is_stand_in(buffer) then
        changes = { { line = 0, count = 0, removed = {}, note = changes[1].note } }
      end
      paint.changes(buffer, changes, { rest = ':Redline shows them all.' })
    end
  end
  due = {}
end

local draw_soon = paint.after_a_pause(draw_due)

--- A formatter or a reload can replace the lines that carry the marks, and leave the changes as they were.
---@param buffer integer
local function follow(buffer)
  local function on_change()
    if not followed[buffer] or #M.of(buffer) == 0 then
      followed[buffer] = nil
      return true
    end
    due[buffer] = true
    draw_soon()
  end
  local function on_detach()
    followed[buffer] = nil
  end
  followed[buffer] = followed[buffer]
    or api.nvim_buf_attach(
      buffer,
      false,
      { on_lines = on_change, on_reload = on_change, on_detach = on_detach }
    )
    or nil
end

--- Draws at once, unless the person is typing.
---@param buffer integer
function M.draw(buffer)
  due[buffer] = true
  follow(buffer)
  if mode.is_typing() then
    draw_soon()
  else
    draw_due()
  end
end

---@param uri string
---@param changes redline.Change[]
function M.set(uri, changes)
  by_file[vim.uri_to_fname(uri)] = #changes > 0 and changes or nil
  local buffer = server.buffer_of(uri)
  if buffer then
    M.draw(buffer)
  end
end

function M.clear()
  for file in pairs(by_file) do
    M.set(vim.uri_from_fname(file), {})
  end
end

--- Removed lines are wrapped to fit, so they are drawn again for each window.
function M.watch()
  api.nvim_create_autocmd({ 'BufWinEnter', 'BufReadPost', 'BufFilePost', 'WinResized' }, {
    group = api.nvim_create_augroup('redline.changes', {}),
    callback = function(event)
      local is_resize = event.event == 'WinResized'
      local windows = vim.tbl_filter(api.nvim_win_is_valid, is_resize and vim.v.event.windows or {})
      for _, buffer in ipairs(is_resize and vim.tbl_map(api.nvim_win_get_buf, windows) or { event.buf }) do
        if is_stand_in(buffer) then
          local options = vim.bo[buffer]
          options.modifiable, options.buflisted, options.bufhidden = false, false, 'wipe'
        end
        if followed[buffer] or #M.of(buffer) > 0 then
          M.draw(buffer)
        end
      end
    end,
  })
end

--- Whether the cursor stands on a change. A stand-in is one, even before the server has marked it.
---@return boolean
function M.at_cursor()
  local row, last = vim.fn.line('.') - 1, vim.fn.line('$') - 1
  return is_stand_in(0)
    or vim.iter(M.of(0)):any(function(change)
      local first = math.min(change.line, last)
      return first <= row and row < first + math.max(change.count, 1)
    end)
end

---@param change redline.Change
---@return string
local function summary(change)
  local about = type(change.note) == 'string' and change.note
    or change.removed[1] and 'was: ' .. vim.trim(change.removed[1])
  return ('+%d -%d  %s'):format(change.count, #change.removed, message.visible(about or '' --[[@as string]]))
end

--- Fills the quickfix list with every change, and opens it.
function M.list()
  local items = {}
  for file, changes in vim.spairs(by_file) do
    for _, change in ipairs(changes) do
      table.insert(items, { filename = file, lnum = change.line + 1, text = summary(change) })
    end
  end
  if #items == 0 then
    return message.show('No change is unreviewed.')
  end
  vim.fn.setqflist({}, ' ', { title = 'Unreviewed changes', items = items })
  vim.cmd('botright copen')
end

return M
