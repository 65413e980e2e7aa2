-- The proposals that wait for a verdict, as the server last listed them.

local M = {}

---@class redline.Waiting
---@field id string
---@field title string

---@type redline.Waiting[]
local proposals = {}

---@param listed redline.Waiting[]
function M.set(listed)
  proposals = listed
  require('redline.status').set_waiting(#listed)
end

---@return string[]
function M.ids()
  return vim.tbl_map(function(proposal)
    return proposal.id
  end, proposals)
end

---@param id string
---@return boolean
function M.has(id)
  return vim.list_contains(M.ids(), id)
end

--- Lists them by title, and opens the one that the person picks.
function M.pick()
  local message = require('redline.message')
  if #proposals == 0 then
    return message.show('No proposal is waiting.')
  end
  local function format_item(proposal)
    return message.visible(proposal.title)
  end
  vim.ui.select(proposals, { prompt = 'Review proposal:', format_item = format_item }, function(picked)
    vim.cmd.redraw()
    if picked then
      require('redline.command').review(picked.id)
    end
  end)
end

return M
