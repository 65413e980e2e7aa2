-- Keeps, reverts and comments on the changes that an agent has made already.

local changes = require('redline.changes')
local message = require('redline.message')
local paint = require('redline.paint')
local server = require('redline.server')
local status = require('redline.status')

local api = vim.api
local M = {}

---@class redline.Progress
---@field count integer
---@field left integer
---@field next { uri: string, line: integer }|vim.NIL

--- The cursor's place, if it is in a file.
---@return { path: string, line: integer }?
local function place()
  local file = server.file_of(0)
  return file and { path = file, line = vim.fn.line('.') }
end

--- Without a place, a command would mean every change.
---@return { path: string, line: integer }?
local function required_place()
  return place() or message.show('The cursor is not in a file.', vim.log.levels.WARN)
end

--- Runs a command after which the server moves the cursor to a change.
---@param name string
---@param argument table
---@param on_end? fun(progress: redline.Progress?)
local function move(name, argument, on_end)
  server.call(name, { argument }, function(progress)
    if progress and changes.at_cursor() and api.nvim_get_mode().mode == 'n' then
      paint.reveal(vim.fn.line('.'))
    end
    if on_end then
      on_end(progress)
    end
  end)
end

---@param backwards boolean
---@param on_end? fun(progress: redline.Progress?)
function M.go(backwards, on_end)
  move('next', vim.tbl_extend('force', place() or {}, { backwards = backwards }), on_end)
end

--- Deletes the buffer of a file that is gone, unless it has unsaved text. Its windows stay.
---@param buffer integer
local function close_if_gone(buffer)
  if
    not api.nvim_buf_is_loaded(buffer)
    or vim.bo[buffer].modified
    or vim.uv.fs_stat(api.nvim_buf_get_name(buffer))
  then
    return
  end
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    vim.fn.win_execute(window, 'silent! keepjumps bprevious')
  end
  if api.nvim_buf_is_valid(buffer) then
    api.nvim_buf_delete(buffer, {})
  end
end

---@param verb 'keep'|'revert'
---@param reach 'here'|'onward'|'all' With `onward`, the cursor then goes to the next change.
---@param on_end? fun(progress: redline.Progress?)
function M.decide(verb, reach, on_end)
  local buffer = api.nvim_get_current_buf()
  local function finish(progress)
    if progress and reach ~= 'all' then
      close_if_gone(buffer)
    end
    if on_end then
      on_end(progress)
    end
  end
  local argument = reach == 'all' and vim.empty_dict() or required_place()
  if not argument then
    finish()
  elseif reach == 'onward' then
    move(verb, vim.tbl_extend('force', argument, { next = true }), finish)
  else
    server.call(verb, { argument }, finish)
  end
end

---@param line? integer|vim.NIL From 1.
---@param on_end fun(text: string?)
function M.ask_for_comment(line, on_end)
  message.ask(
    type(line) == 'number' and ('Comment on line %d: '):format(line) or 'Comment: ',
    nil,
    function(typed)
      on_end(typed ~= '' and typed or nil)
    end,
    on_end
  )
end

---@param text? string Asked for if missing.
function M.comment(text)
  local here = required_place()
  local function send(typed)
    if typed then
      server.execute('comment', vim.tbl_extend('force', assert(here), { text = typed }))
    end
  end
  if here and text then
    send(text)
  elseif here then
    M.ask_for_comment(here.line, send)
  end
end

---@param wanted? string Without one, the mode is only shown.
function M.set_mode(wanted)
  server.execute('mode', wanted and { mode = wanted } or vim.empty_dict())
end

--- "3 changes in 2 files"
---@return string
function M.extent()
  local counts = status.unreviewed()
  local function counted(count, noun)
    return ('%d %s%s'):format(count, noun, count == 1 and '' or 's')
  end
  return counted(counts.changes, 'change') .. ' in ' .. counted(counts.files, 'file')
end

return M
