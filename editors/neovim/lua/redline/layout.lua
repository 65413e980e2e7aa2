-- The tab page of a review: a header above a diff, which has one column or two.

local column = require('redline.column')
local paint = require('redline.paint')
local visible = require('redline.message').visible

local api = vim.api

---@class redline.Layout
---@field tab integer
---@field windows { header: integer, old?: integer, new: integer }
---@field private buffers redline.Sides On show.
---@field private origin integer The window that the person came from.
---@field private hiding_flags string[] Taken out of 'diffopt' for now.
local Layout = {}
Layout.__index = Layout

local CONTEXT_LINES = 3
--- Below this, each of two columns would wrap ordinary code.
local TWO_COLUMNS_WIDTH = 140
local FOLD_TEXT = [[printf('  %d unchanged lines ', v:foldend - v:foldstart + 1)]]
local HIDING_FLAGS = { 'iblank', 'icase', 'iwhite', 'iwhiteall', 'iwhiteeol' }
local namespace = api.nvim_create_namespace('redline.header')

---@param window integer
---@param options table<string, any>
local function set_local(window, options)
  for name, value in pairs(options) do
    api.nvim_set_option_value(name, value, { win = window, scope = 'local' })
  end
end

---@param window integer
---@param command string
local function run_in(window, command)
  api.nvim_win_call(window, function()
    vim.cmd(command)
  end)
end

---@param header integer An empty scratch buffer.
---@return redline.Layout
function Layout.open(header)
  local origin = api.nvim_get_current_win()
  vim.cmd(('tab sbuffer %d | clearjumps'):format(header))
  local windows = { header = api.nvim_get_current_win() }
  windows.new = api.nvim_open_win(header, true, { split = 'below' })
  set_local(windows.header, {
    cursorline = false,
    diff = false,
    linebreak = true,
    list = false,
    number = false,
    relativenumber = false,
    signcolumn = 'no',
    spell = false,
    statusline = ' ',
    winfixbuf = true,
    winfixheight = true,
    wrap = true,
  })
  local hiding_flags = vim.tbl_filter(function(flag)
    return vim.list_contains(HIDING_FLAGS, flag)
  end, vim.split(vim.o.diffopt, ','))
  vim.opt.diffopt:remove(hiding_flags)
  local tab = api.nvim_get_current_tabpage()
  return setmetatable({ tab = tab, windows = windows, origin = origin, hiding_flags = hiding_flags }, Layout)
end

---@return boolean
function Layout:is_current()
  return api.nvim_get_current_tabpage() == self.tab
end

--- False from when the person closes one of the windows until the rest follow.
---@return boolean
function Layout:is_whole()
  return vim.iter(vim.tbl_values(self.windows)):all(api.nvim_win_is_valid)
end

---@param lines [string, string][] Each text with its highlight group.
function Layout:set_header(lines)
  local window = self.windows.header
  local buffer = api.nvim_win_get_buf(window)
  vim.bo[buffer].modifiable = true
  api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for row, line in ipairs(lines) do
    local text = visible(line[1])
    api.nvim_buf_set_lines(buffer, row - 1, -1, true, { text })
    api.nvim_buf_set_extmark(buffer, namespace, row - 1, 0, { end_col = #text, hl_group = line[2] })
  end
  vim.bo[buffer].modifiable, vim.bo[buffer].modified = false, false
  local height = api.nvim_win_text_height(window, {}).all
  api.nvim_win_set_height(window, math.min(height, math.floor(vim.o.lines / 2)))
end

---@param name string The file's.
---@param age string What the old side is.
---@param label string What the new side is.
function Layout:set_labels(name, age, label)
  local function set(window, text)
    set_local(window, { winbar = (visible(text):gsub('%%', '%%%%')) })
  end
  if self.windows.old then
    set(self.windows.old, name .. age)
  end
  set(self.windows.new, self.windows.old and label or name .. '  ' .. label)
end

--- The choice holds for later reviews too, and takes effect with the next `compare`.
function Layout:switch_columns()
  vim.g.redline_columns = self.windows.old and 1 or 2
end

---@return boolean
function Layout:has_wanted_columns()
  local wanted = vim.g.redline_columns or (vim.o.columns >= TWO_COLUMNS_WIDTH and 2 or 1)
  return wanted == (self.windows.old and 2 or 1)
end

--- Opens or closes the window of the old side.
---@private
function Layout:fit_columns()
  local old = self.windows.old
  if self:has_wanted_columns() then
    return
  elseif old then
    self.windows.old = nil
    api.nvim_win_close(old, true)
  else
    self.windows.old = api.nvim_open_win(0, false, { split = 'left' })
  end
end

--- Shows the two buffers as a diff.
---@param buffers redline.Sides
function Layout:compare(buffers)
  self.buffers = buffers
  api.nvim_set_current_win(self.windows.new)
  vim.cmd('diffoff!')
  self:fit_columns()
  paint.clear(buffers.new)
  for _, side in ipairs({ 'new', self.windows.old and 'old' }) do
    local window = self.windows[side]
    set_local(window, { winfixbuf = false })
    api.nvim_win_set_buf(window, buffers[side])
    run_in(window, self.windows.old and 'diffthis | clearjumps' or 'clearjumps')
    -- No change may hide: past the window's edge, concealed, or as blanks at a line's end.
    set_local(window, {
      conceallevel = 0,
      foldcolumn = '0',
      list = true,
      listchars = 'tab:  ,trail:·,nbsp:␣',
      number = true,
      signcolumn = self.windows.old and 'no' or 'yes',
      statusline = '%=%l/%L ',
      winfixbuf = true,
      wrap = true,
    })
  end
  if not self.windows.old then
    set_local(self.windows.new, { foldenable = true, foldmethod = 'manual', foldtext = FOLD_TEXT })
    self:redraw(true)
  end
end

--- Brings one column up to date with what was typed. Diff mode does that by itself.
---@param folds? boolean Whether to fold anew.
function Layout:redraw(folds)
  if not self.windows.old then
    api.nvim_win_call(self.windows.new, function()
      column.draw(self.buffers, folds)
    end)
  end
end

--- The line of each change on the new side.
---@private
---@return integer[]
function Layout:change_lines()
  return vim.tbl_map(function(change)
    return column.line_of(self.buffers.new, change)
  end, column.changes(self.buffers))
end

--- Goes to the next change, or with -1 to the one before.
---@param direction 1|-1
---@return boolean has_moved
function Layout:step(direction)
  local cursor, lines = api.nvim_win_get_cursor(self.windows.new)[1], vim.iter(self:change_lines())
  local found = (direction == 1 and lines or lines:rev()):find(function(line)
    return (line - cursor) * direction > 0
  end)
  if found then
    self:go_to(found)
  end
  return found ~= nil
end

function Layout:go_to_last()
  self:go_to(table.remove(self:change_lines()))
end

--- Call this last: a header that grows scrolls each side on its own.
---@param wanted? integer A line of the new side. By default, its first change.
function Layout:go_to(wanted)
  api.nvim_set_current_win(self.windows.new)
  if not self.windows.old then
    return paint.reveal(wanted or self:change_lines()[1] or 1)
  end
  vim.cmd(('keepjumps normal! %s'):format(wanted and wanted .. 'Gzv' or 'gg'))
  if not wanted and vim.fn.diff_hlID(1, 1) == 0 and vim.fn.diff_filler(1) == 0 then
    vim.cmd('silent! keepjumps normal! ]c')
  end
  -- Removed lines stand above the cursor, and centring it could scroll the first of them away.
  local line = vim.fn.line('.')
  local top = math.max(line - CONTEXT_LINES, 1)
  local fits = line - top + vim.fn.diff_filler(line) < vim.fn.winheight(0)
  vim.fn.winrestview({
    lnum = (fits or wanted) and line or math.max(line - 1, 1),
    topline = top,
    topfill = vim.fn.diff_filler(top),
  })
end

--- Takes the old text for the change at the cursor, from whichever side that is on.
---@return boolean was_there
function Layout:drop_hunk()
  local buffer = api.nvim_win_get_buf(self.windows.new)
  local before = vim.b[buffer].changedtick
  if not self.windows.old then
    api.nvim_set_current_win(self.windows.new)
    column.drop_hunk(self.buffers, vim.fn.line('.'))
  elseif api.nvim_get_current_win() == self.windows.old then
    vim.cmd.diffput()
  else
    run_in(self.windows.new, 'diffget')
  end
  return vim.b[buffer].changedtick ~= before
end

--- Whether the tab page has only the review's windows, floating ones aside.
---@private
---@return boolean
function Layout:fills_tab()
  return api.nvim_tabpage_is_valid(self.tab)
    and vim.iter(api.nvim_tabpage_list_wins(self.tab)):all(function(window)
      return vim.list_contains(vim.tbl_values(self.windows), window)
        or api.nvim_win_get_config(window).relative ~= ''
    end)
end

---@param buffers integer[] All that the review made.
---@param returns boolean Whether to go back to where the review was opened.
function Layout:close(buffers, returns)
  vim.opt.diffopt:append(self.hiding_flags)
  if self:is_current() and #api.nvim_list_tabpages() == 1 then
    vim.cmd('diffoff! | tabnew')
  end
  if returns and api.nvim_win_is_valid(self.origin) then
    api.nvim_set_current_win(self.origin)
  end
  -- Neovim 0.11.3 to 0.11.5 can crash when the last window of another tab page is closed on its own.
  if self:fills_tab() then
    vim.cmd('tabclose! ' .. api.nvim_tabpage_get_number(self.tab))
  end
  for _, window in pairs(self.windows) do
    if api.nvim_win_is_valid(window) then
      api.nvim_win_close(window, true)
    end
  end
  for _, buffer in ipairs(vim.tbl_filter(api.nvim_buf_is_valid, buffers)) do
    api.nvim_buf_delete(buffer, { force = true })
  end
end

return Layout
