-- What the person has made of a review: its texts, the note and the comments. The server gets each change, and keeps it on disk.

local Pair = require('redline.pair')
local Remarks = require('redline.remarks')
local server = require('redline.server')

---@class redline.DraftState
---@field texts (string|vim.NIL)[]
---@field reason? string
---@field comments redline.Comment[]

---@class redline.Draft
---@field pairs redline.Pair[]
---@field remarks redline.Remarks
---@field private id string The proposal's.
---@field private client vim.lsp.Client
---@field private sent redline.DraftState
---@field private is_due boolean
local Draft = {}
Draft.__index = Draft

local DELAY_MS = 200

---@param proposal redline.Proposal
---@param client vim.lsp.Client
---@return redline.Draft
function Draft.new(proposal, client)
  local self = setmetatable({ pairs = {}, id = proposal.id, client = client, is_due = false }, Draft)
  for index, file in ipairs(proposal.files) do
    self.pairs[index] = Pair.new(proposal.id, index, file, function()
      self:send_soon()
    end)
  end
  self.remarks = Remarks.of(proposal.id)
  self:hand_over()
  return self
end

--- Returns the current state and counts it as sent, so a draft that was due is not sent any more.
---@return redline.DraftState
function Draft:hand_over()
  self.is_due = false
  self.sent = {
    texts = vim.tbl_map(Pair.final_text, self.pairs),
    reason = self.remarks.note,
    comments = self.remarks:comments(self.pairs),
  }
  return self.sent
end

function Draft:send()
  local before = self.sent
  if not vim.deep_equal(self:hand_over(), before) and self:has_server() then
    server.notify(self.client, 'draft', vim.tbl_extend('error', { id = self.id }, self.sent))
  end
end

function Draft:send_soon()
  if not self.is_due then
    self.is_due = true
    vim.defer_fn(function()
      if self.is_due then
        self:send()
      end
    end, DELAY_MS)
  end
end

--- The first file that still has a clash.
---@return integer?
function Draft:index_of_clash()
  for index, pair in ipairs(self.pairs) do
    if #pair:clashes() > 0 then
      return index
    end
  end
end

---@return boolean
function Draft:has_server()
  return not self.client:is_stopped()
end

--- The files whose adjustments may exist nowhere else.
---@return redline.Pair[]
function Draft:at_risk()
  return self:has_server() and {} or vim.tbl_filter(Pair.is_adjusted, self.pairs)
end

return Draft
