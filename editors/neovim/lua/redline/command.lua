-- `:Redline`.

local message = require('redline.message')
local review = require('redline.review')
local server = require('redline.server')
local tools = require('redline.tools')
local waiting = require('redline.waiting')

local M = {}

--- Each takes the rest of the line. A review in another tab page is shown, not decided unseen.
---@type table<string, fun(rest: string?)>
local REVIEW_COMMANDS = {
  review = function(id)
    if review.is_waiting() and not id then
      return review.focus()
    end
    if review.is_in_view() then
      review.put_off()
    end
    server.execute('review', id)
  end,
  accept = function()
    if review.is_waiting() or review.is_in_view() then
      return (review.is_in_view() and review.accept or review.focus)()
    end
    server.execute('accept')
  end,
  reject = function(reason)
    if review.is_waiting() or review.is_in_view() then
      return (review.is_in_view() and review.reject or review.focus)(reason or '')
    end
    server.execute('reject', reason and { reason = reason })
  end,
}

---@return string[]
local function names()
  local all = vim.list_extend(vim.tbl_keys(REVIEW_COMMANDS), vim.tbl_keys(tools.all))
  table.sort(all)
  return all
end

---@param call redline.Call
function M.run(call)
  local name = call.fargs[1] or 'review'
  if tools.all[name] then
    tools.run(name, call)
  elseif REVIEW_COMMANDS[name] then
    REVIEW_COMMANDS[name](call.args:match('^%S+%s+(.+)'))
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
  local words = not name and names() or name == 'review' and waiting.ids() or (tools.all[name] or {}).options
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words or {})
end

return M
