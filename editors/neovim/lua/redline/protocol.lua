-- What the plugin adds to lsp/redline.lua: its side of the messages in docs/protocol.md.

local message = require('redline.message')
local waiting = require('redline.waiting')

---@class redline.File
---@field uri string
---@field path string
---@field isNew boolean
---@field isDropped? boolean
---@field oldText string
---@field newText string

---@class redline.Proposal
---@field id string
---@field title string
---@field added integer
---@field removed integer
---@field notes string[]
---@field files redline.File[]

---@class redline.Answer
---@field verdict 'accept'|'reject'|'later'
---@field reason? string
---@field texts? (string|vim.NIL)[]

local LEVELS = { vim.log.levels.ERROR, vim.log.levels.WARN }

---@param proposals redline.Waiting[]
local function on_status(proposals)
  waiting.set(proposals)
  require('redline.review').close_if_gone()
end

---@type vim.lsp.Config
return {
  capabilities = { experimental = { redlineReview = true } },
  -- The server takes `redlineReview` as a promise that no typing is held back.
  flags = { debounce_text_changes = 0 },
  on_exit = vim.schedule_wrap(function()
    on_status({})
  end),
  handlers = {
    ---@param proposal redline.Proposal
    ['redline/review'] = function(_, proposal)
      -- Neovim runs each request in a coroutine, and answers with what that returns.
      local request = coroutine.running()
      require('redline.review').open(
        proposal,
        vim.schedule_wrap(function(answer)
          assert(coroutine.resume(request, answer))
        end)
      )
      return coroutine.yield()
    end,
    ['redline/status'] = function(_, status)
      on_status(status.waiting)
    end,
    ['redline/save'] = function(_, params)
      require('redline.save').write(params.uris)
    end,
    ['window/showMessage'] = function(_, params)
      message.show(params.message, LEVELS[params.type])
    end,
    -- The windows of a review take no other document.
    ['window/showDocument'] = function(err, params, context)
      local review = require('redline.review')
      if review.is_in_view() then
        review.put_off()
      end
      return vim.lsp.handlers['window/showDocument'](err, params, context)
    end,
    -- Neovim 0.12 prints the label, and the URI of an outdated edit. Either can need "Press ENTER".
    ['workspace/applyEdit'] = function(err, params, context)
      params.label = nil
      local answer = vim.lsp.handlers['workspace/applyEdit'](err, params, context)
      vim.cmd.redraw()
      return answer
    end,
  },
}
