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
  vim.g.redline_status = #listed > 0 and ('%d to review'):format(#listed) or ''
  vim.cmd.redrawstatus({ bang = true })
end

---@return string[]
function M.ids()
  return vim.tbl_map(function(proposal)
    return proposal.id
  end, proposals)
end

return M
