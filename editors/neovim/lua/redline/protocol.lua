-- What the plugin adds to lsp/redline.lua: its side of the messages in docs/protocol.md.

local changes = require('redline.changes')
local message = require('redline.message')
local mode = require('redline.mode')
local server = require('redline.server')
local status = require('redline.status')
local waiting = require('redline.waiting')

---@class redline.File
---@field uri string
---@field path string
---@field isNew boolean
---@field isDeleted? boolean
---@field movedTo? string
---@field isDropped? boolean
---@field oldText string
---@field newText string
---@field clashLine? integer

---@class redline.Proposal
---@field id string
---@field title string
---@field added integer
---@field removed integer
---@field notes string[]
---@field files redline.File[]
---@field isUnasked? boolean It follows a verdict, and the person has not asked for it.
---@field isUnreviewed? boolean It has the changes that are made already.

---@alias redline.Rest 'reject'|'afterwards'

---@class redline.Answer
---@field verdict 'accept'|'reject'|'later'
---@field reason? string
---@field rest? redline.Rest
---@field comments? redline.Comment[]
---@field texts? (string|vim.NIL)[]

local LEVELS = { vim.log.levels.ERROR, vim.log.levels.WARN }

---@param proposals redline.Waiting[]
local function on_status(proposals)
  waiting.set(proposals)
  require('redline.review').check_still_waiting()
end

--- Neovim runs each request in a coroutine, and answers with what that returns.
---@param start fun(answer: fun(result: table|vim.NIL))
---@return table
local function answer_later(start)
  local request = coroutine.running()
  start(vim.schedule_wrap(function(result)
    assert(coroutine.resume(request, result))
  end))
  return coroutine.yield()
end

---@type vim.lsp.Config
return {
  capabilities = {
    experimental = { redlineReview = true, redlineWrite = true, redlineErrors = true, redlineChanges = true },
  },
  -- The server takes `redlineReview` as a promise that no typing is held back.
  flags = { debounce_text_changes = 0 },
  on_exit = vim.schedule_wrap(function()
    on_status({})
    changes.clear()
    status.set_unreviewed({ changes = 0, files = 0 })
  end),
  handlers = {
    ---@param proposal redline.Proposal
    ['redline/review'] = function(_, proposal, context)
      return answer_later(function(answer)
        require('redline.review').open(proposal, assert(vim.lsp.get_client_by_id(context.client_id)), answer)
      end)
    end,
    ['redline/status'] = function(_, params)
      on_status(params.waiting)
    end,
    ['redline/changes'] = function(_, params)
      changes.set(params.uri, params.changes)
    end,
    ['redline/unreviewed'] = function(_, counts)
      status.set_unreviewed(counts)
    end,
    ['redline/comment'] = function(_, params)
      return answer_later(function(answer)
        require('redline.unreviewed').ask_for_comment(params.line, function(text)
          answer(text and { text = text } or vim.NIL)
        end)
      end)
    end,
    -- The plugin draws these itself. As diagnostics they would add signs, and stand between real ones.
    ['textDocument/publishDiagnostics'] = function(err, params, context)
      params.diagnostics = vim.tbl_filter(function(diagnostic)
        return diagnostic.code ~= 'unreviewed'
      end, params.diagnostics)
      -- Neovim would make a buffer for each closed file.
      if #params.diagnostics > 0 or vim.fn.bufexists(vim.uri_to_fname(params.uri)) == 1 then
        vim.lsp.handlers['textDocument/publishDiagnostics'](err, params, context)
      end
    end,
    ['redline/write'] = function(_, params)
      return answer_later(function(answer)
        mode.after_autocommands(function()
          local buffer, stamp = server.buffer_of(params.uri), params.disk ~= vim.NIL and params.disk or nil
          local failure = not buffer and 'its buffer was closed'
            or require('redline.save').write(assert(buffer), params.text, stamp)
          answer(failure and { error = failure } or vim.empty_dict())
        end)
      end)
    end,
    ['redline/reload'] = function(_, params)
      mode.after_autocommands(function()
        require('redline.reload').reload(params.uris)
      end)
    end,
    ['redline/moved'] = function(_, params)
      mode.after_autocommands(function()
        require('redline.moved').follow(params.uri, params.newUri)
      end)
    end,
    ['redline/check'] = function(_, params)
      return answer_later(function(answer)
        mode.after_autocommands(function()
          answer({ isChecked = require('redline.errors').check(params.uris, params.isEdited) })
        end)
      end)
    end,
    ['window/showMessage'] = function(_, params)
      message.show(params.message, LEVELS[params.type])
    end,
    -- A document that took the place of a review, or of what is being typed in, would get its keys.
    ['window/showDocument'] = function(err, params, context)
      if require('redline.review').is_in_view() or mode.is_typing() then
        return { success = false }
      end
      -- Neovim would name a new buffer by its whole path.
      vim.fn.bufadd(vim.fn.fnamemodify(vim.uri_to_fname(params.uri), ':.'))
      local answer = vim.lsp.handlers['window/showDocument'](err, params, context)
      if require('redline.panel').is_panel(0) then
        require('redline.panel').enter()
      end
      return answer
    end,
  },
}
