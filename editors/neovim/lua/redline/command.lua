-- `:Redline`.

local changes = require('redline.changes')
local message = require('redline.message')
local panel = require('redline.panel')
local review = require('redline.review')
local server = require('redline.server')
local stepping = require('redline.stepping')
local tools = require('redline.tools')
local unreviewed = require('redline.unreviewed')
local waiting = require('redline.waiting')

local M = {}

--- Opens a review, or goes to the one that is open.
---@param id? string
function M.review(id)
  if review.is_foremost() and not id then
    return review.focus()
  end
  if review.is_in_view() or review.is_waiting() then
    review.put_off()
  end
  server.execute('review', id)
end

--- A review in another tab page is shown, not decided unseen.
---@param verdict 'accept'|'reject'
---@param note? string
---@param rest? redline.Rest
local function decide(verdict, note, rest)
  if review.is_in_view() then
    review[verdict](note, rest --[[@as any]])
  elseif panel.is_panel(0) then
    panel.act(verdict == 'accept' and 'accept' or 'close')
  elseif review.is_waiting() then
    review.focus()
  else
    server.execute(verdict, (note or rest) and { reason = note, rest = rest })
  end
end

--- Each takes the rest of the line. `!` makes a command reach further.
---@type table<string, fun(text: string?, bang: boolean, call: redline.Call)>
local COMMANDS = {
  review = M.review,
  list = waiting.pick,
  accept = function(note, bang)
    decide('accept', note, bang and 'afterwards' or nil)
  end,
  reject = function(reason, bang)
    decide('reject', reason or '', bang and 'reject' or nil)
  end,
  panel = function(text, _, call)
    panel.open(text or call.range > 0 and tools.text_of_range(call) or nil)
  end,
  step = stepping.start,
  keep = function(_, bang)
    unreviewed.decide('keep', bang and 'all' or 'here')
  end,
  revert = function(_, bang)
    unreviewed.decide('revert', bang and 'all' or 'here')
  end,
  comment = unreviewed.comment,
  next = function()
    unreviewed.go(false)
  end,
  previous = function()
    unreviewed.go(true)
  end,
  changes = changes.list,
  mode = unreviewed.set_mode,
  undo = function()
    server.execute('undo')
  end,
  redo = function()
    server.execute('redo')
  end,
}

--- What the one key outside a review does.
function M.start()
  if #waiting.ids() > 0 or review.is_waiting() then
    return M.review()
  end
  stepping.start()
end

---@return string[]
local function names()
  local all = vim.list_extend(vim.tbl_keys(COMMANDS), vim.tbl_keys(tools.all))
  table.sort(all)
  return all
end

---@param call redline.Call
function M.run(call)
  local name, bang = (call.fargs[1] or 'review'):match('^(.-)(!?)$')
  if name == 'search_and_replace' and #call.fargs == 1 and server.file_of(0) then
    panel.open(nil, { lines = call.range > 0 and { call.line1, call.line2 } or nil })
  elseif tools.all[name] then
    tools.run(name, call)
  elseif COMMANDS[name] then
    COMMANDS[name](call.args:match('^%S+%s+(.+)'), bang == '!', call)
  else
    message.show(
      ('No such command: %s. Use %s.'):format(name, table.concat(names(), ', ')),
      vim.log.levels.WARN
    )
  end
end

---@param lead string The word being typed.
---@param line string Up to the cursor.
---@return string[]
function M.complete(lead, line)
  local name = line:match('Red%a*%s+(%S+)%s')
  local arguments = { review = waiting.ids(), mode = { 'before', 'after', 'off', 'toggle' } }
  local words = not name and names() or arguments[name] or (tools.all[name] or {}).options
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words or {})
end

return M
