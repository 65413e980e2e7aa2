-- The proposals that wait for a verdict, as the server last listed them.

local M = {}

---@class redline.Waiting
---@field id string
---@field title string

--- All that the server lists, and of those the ones that are proposals.
---@type redline.Waiting[], redline.Waiting[]
local listed, proposals = {}, {}
---@type table<string, true>
local unreviewed_ids = {}

---@param reviews redline.Waiting[]
function M.set(reviews)
  listed = reviews
  proposals = vim.tbl_filter(function(review)
    return not unreviewed_ids[review.id]
  end, listed)
  require('redline.status').set_waiting(#proposals)
end

--- The review of unreviewed changes is listed too, and keeps no one waiting.
---@param id string
function M.leave_out(id)
  unreviewed_ids[id] = true
  M.set(listed)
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
  return vim.iter(listed):any(function(review)
    return review.id == id
  end)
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
