-- Colours the new lines of a buffer, and draws the removed ones in their place.

local visible = require('redline.message').visible

local api = vim.api
local M = {}

---@class redline.Change
---@field line integer From 0.
---@field count integer Of new lines. With none, the removed ones stood above `line`.
---@field removed string[]
---@field note? string|vim.NIL

local CONTEXT_LINES = 3
local NARROWEST = 20
--- Neovim measures a text line by line.
local MOST_MEASURED = 1000
local PAUSE_MS = 100
--- Below tree-sitter's, so that new code keeps its colours.
local PRIORITY = 90
local namespace = api.nvim_create_namespace('redline.paint')

for name, link in pairs({ Added = 'DiffAdd', AddedText = 'DiffText', Removed = 'Removed', Note = 'Special' }) do
  api.nvim_set_hl(0, 'Redline' .. name, { link = link, default = true })
end

---@param line string
---@param tabstop integer
---@return string
local function as_shown(line, tabstop)
  if not line:find('[^ -~]') then
    return line
  end
  local shown = ''
  for text, tab in line:gmatch('([^\t]*)(\t?)') do
    shown = shown .. visible(text)
    shown = shown .. (tab == '' and '' or (' '):rep(tabstop - api.nvim_strwidth(shown) % tabstop))
  end
  return shown
end

--- Neovim cuts a virtual line off at the window's edge, where a change could hide.
---@param text string
---@param width integer
---@return string[]
function M.wrapped(text, width)
  if api.nvim_strwidth(text) <= width then
    return { text }
  end
  local rows, used = { '' }, 0
  for character in text:gmatch('[^\128-\191][\128-\191]*') do
    local cells = api.nvim_strwidth(character)
    if used + cells > width then
      rows[#rows + 1], used = '', 0
    end
    rows[#rows], used = rows[#rows] .. character, used + cells
  end
  return rows
end

---@class redline.Canvas
---@field width integer Of the text.
---@field height integer Neovim cannot scroll through more virtual lines than its window has rows.
---@field tabstop integer
---@field gutter? string Stands for the number column before a removed line.
---@field rest string Says where to see the lines that do not fit.

--- The room in the narrowest of the buffer's windows.
---@param buffer integer
---@return { width: integer, height: integer, textoff: integer }
function M.room(buffer)
  local room = { width = vim.o.columns, height = vim.o.lines, textoff = 0 }
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    local info = vim.fn.getwininfo(window)[1]
    room.width = math.max(math.min(room.width, info.width - info.textoff), NARROWEST)
    room.height, room.textoff = math.min(room.height, info.height), info.textoff
  end
  return room
end

---@param removed string[]
---@param canvas redline.Canvas
---@return [string, string][][]
local function removed_rows(removed, canvas)
  local rows = {}
  for index, line in ipairs(removed) do
    for _, row in ipairs(M.wrapped(as_shown(line, canvas.tabstop), canvas.width)) do
      if #rows >= canvas.height then
        local rest = ('… %d more removed. %s'):format(#removed - index + 1, canvas.rest)
        return vim.list_extend(rows, { { { (canvas.gutter or '') .. rest, 'RedlineNote' } } })
      end
      -- Without a gutter, a blank row would look like a line of the file.
      local text = canvas.gutter and canvas.gutter .. row or row:find('%S') and row or '-'
      table.insert(rows, { { text, 'RedlineRemoved' } })
    end
  end
  return rows
end

--- The bytes of `new` between what it starts and ends with in common with `old`.
---@param old string
---@param new string
---@return integer, integer
local function differing(old, new)
  local first, tail, shorter = 0, 0, math.min(#old, #new)
  while first < shorter and old:byte(first + 1) == new:byte(first + 1) do
    first = first + 1
  end
  while tail < shorter - first and old:byte(-tail - 1) == new:byte(-tail - 1) do
    tail = tail + 1
  end
  return first < #new and first + vim.str_utf_start(new, first + 1) or first, #new - tail
end

---@param buffer integer
---@param change redline.Change
---@param canvas redline.Canvas
local function draw(buffer, change, canvas)
  local line_count = api.nvim_buf_line_count(buffer)
  local function mark(row, column, options)
    options.strict = false
    api.nvim_buf_set_extmark(buffer, namespace, math.min(row, line_count - 1), column, options)
  end
  mark(change.line, 0, {
    virt_lines = removed_rows(change.removed, canvas),
    virt_lines_above = change.line < line_count,
    virt_lines_leftcol = canvas.gutter ~= nil,
    virt_text = type(change.note) == 'string' and {
      {
        ' ' .. visible(change.note --[[@as string]]),
        'RedlineNote',
      },
    } or nil,
    right_gravity = false,
  })
  if change.count == 0 or change.line >= line_count then
    return
  end
  local after = math.min(change.line + change.count, line_count)
  mark(change.line, 0, { end_row = after, hl_group = 'RedlineAdded', hl_eol = true, priority = PRIORITY })
  if canvas.gutter then
    mark(change.line, 0, { end_row = after - 1, sign_text = '+', sign_hl_group = 'Added' })
  end
  if change.count == #change.removed then
    for index, new in ipairs(api.nvim_buf_get_lines(buffer, change.line, after, true)) do
      local first, last = differing(change.removed[index], new)
      if first < last and last - first < #new then
        mark(
          change.line + index - 1,
          first,
          { end_col = last, hl_group = 'RedlineAddedText', priority = PRIORITY + 1 }
        )
      end
    end
  end
end

--- How many rows are drawn above `line` in the current window.
---@param line integer From 1.
---@return integer
local function rows_above(line)
  return api.nvim_win_text_height(0, { start_row = line - 1, end_row = line - 1, end_vcol = 0 }).fill
end

---@param buffer integer
function M.clear(buffer)
  api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
end

---@param buffer integer
---@param changes redline.Change[]
---@param options { has_gutter?: boolean, rest: string }
function M.changes(buffer, changes, options)
  M.clear(buffer)
  local room = M.room(buffer)
  ---@type redline.Canvas
  local canvas = {
    width = room.width,
    height = math.max(room.height - CONTEXT_LINES - 3, 1),
    tabstop = vim.bo[buffer].tabstop,
    gutter = options.has_gutter and '-' .. (' '):rep(room.textoff - 1) or nil,
    rest = options.rest,
  }
  for _, change in ipairs(changes) do
    draw(buffer, change, canvas)
  end
  -- Neovim leaves what is drawn above the first line out of sight.
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    api.nvim_win_call(window, function()
      if vim.fn.line('w0') == 1 then
        vim.fn.winrestview({ topfill = rows_above(1) })
      end
    end)
  end
end

--- Puts the cursor on `line`, with the lines that were removed there in sight.
---@param line integer From 1.
function M.reveal(line)
  vim.cmd(('keepjumps normal! %dGzv'):format(line))
  local top = math.max(vim.fn.line('.') - CONTEXT_LINES, 1)
  local function rows_until(last)
    return last > MOST_MEASURED and math.huge or api.nvim_win_text_height(0, { end_row = last - 1 }).all
  end
  local height = vim.fn.winheight(0)
  top = (rows_until(vim.fn.line('$')) < height or rows_until(top) <= height / 3) and 1 or top
  vim.fn.winrestview({ topline = top, topfill = rows_above(top) })
end

--- Gives a function that runs `action` once it has not been called for a moment. Until then, what is
--- drawn moves with the text by itself, so a keystroke costs nothing.
---@param action fun()
---@return fun()
function M.after_a_pause(action)
  local calls = 0
  return function()
    calls = calls + 1
    local call = calls
    vim.defer_fn(function()
      if call == calls then
        action()
      end
    end, PAUSE_MS)
  end
end

return M
