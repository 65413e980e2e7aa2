-- The open review, from the server's request to its answer. There is at most one.

local Draft = require('redline.draft')
local Layout = require('redline.layout')
local Pair = require('redline.pair')
local Remarks = require('redline.remarks')
local adjust = require('redline.adjust')
local header = require('redline.header')
local keys = require('redline.keys')
local message = require('redline.message')
local mode = require('redline.mode')
local paint = require('redline.paint')
local presses = require('redline.presses')
local server = require('redline.server')
local waiting = require('redline.waiting')

local api = vim.api
local M = {}

local REFRESH_PATIENCE_MS = 5000
--- How long a review that has opened by itself takes no verdict.
local LOOK_MS = 500

---@class redline.Review
---@field proposal redline.Proposal
---@field answer? fun(answer: redline.Answer) Nil once the proposal no longer waits for this view.
---@field draft redline.Draft
---@field index integer Of the pair on show.
---@field buffers integer[]
---@field layout redline.Layout
---@field shown_at number
---@field shows_all_keys? boolean
local Review = {}
Review.__index = Review

---@type redline.Review?
local current

--- Gives the server the texts: with the answer if that is still due, else as a draft.
---@param review redline.Review
---@param verdict 'accept'|'reject'|'later'
---@param rest? redline.Rest
local function answer(review, verdict, rest)
  if not review.answer then
    return review.draft:send()
  end
  review.answer(vim.tbl_extend('error', { verdict = verdict, rest = rest }, review.draft:hand_over()))
  review.answer = nil
  if verdict ~= 'later' then
    Remarks.forget(review.proposal.id)
    presses.note_verdict()
  end
end

---@param review redline.Review
---@param verdict 'accept'|'reject'|'later'
---@param options? { rest?: redline.Rest, returns?: boolean }
local function finish(review, verdict, options)
  if current ~= review then
    return
  end
  current, options = nil, options or {}
  api.nvim_del_augroup_by_name('redline.review')
  answer(review, verdict, options.rest)
  local copies = vim.tbl_map(Pair.copy_to_buffer, review.draft:at_risk())
  review.layout:close(review.buffers, options.returns or review.layout:is_current())
  if #copies > 0 then
    message.show(
      ('redline has stopped. Your adjusted text is in buffer %s.'):format(table.concat(copies, ', ')),
      vim.log.levels.WARN
    )
  end
end

---@param review redline.Review
---@return table<string, function>
local function verdicts_of(review)
  local actions = { accept = M.accept, reject = M.reject }
  if not review.proposal.isUnreviewed then
    actions.list = waiting.pick
    actions.accept_rest = function()
      M.accept(nil, 'afterwards')
    end
    actions.reject_rest = function()
      M.reject(nil, 'reject')
    end
  end
  return actions
end

---@param review redline.Review
---@param buffer integer
local function prepare(review, buffer)
  table.insert(review.buffers, buffer)
  vim.bo[buffer].buftype, vim.bo[buffer].modeline = 'acwrite', false
  keys.map(buffer, verdicts_of(review))
  adjust.map(review, buffer)
  api.nvim_create_autocmd('BufWriteCmd', {
    buffer = buffer,
    callback = function()
      vim.bo[buffer].modified = false
      vim.schedule(function()
        if current == review then
          message.show('Saving does not accept. The keys at the top do, and :Redline accept.')
        end
      end)
    end,
  })
end

---@param index integer Wraps round.
---@param line? integer By default, that of the first clash or change.
function Review:show_file(index, line)
  self.index = (index - 1) % #self.draft.pairs + 1
  local pair = self.draft.pairs[self.index]
  self.layout:compare(pair:load(function(buffer)
    prepare(self, buffer)
  end))
  header.describe(self)
  self:redraw()
  self.layout:go_to(line or vim.tbl_get(pair:clashes(), 1, 'first'))
end

function Review:redraw()
  local pair = self.draft.pairs[self.index]
  if current == self and self.layout:is_whole() and api.nvim_buf_is_loaded(pair.buffers.new) then
    self.layout:redraw()
    self.draft.remarks:draw(pair)
  end
end

--- Has the server send the review again, with the adjustments carried over to the targets' new text.
---@param review redline.Review
local function refresh(review)
  local index, line = review.index, api.nvim_win_get_cursor(review.layout.windows.new)[1]
  answer(review, 'later')
  vim.schedule(function()
    server.execute('review', review.proposal.id)
  end)
  -- Keys queue up meanwhile, and so reach the new view.
  vim.wait(REFRESH_PATIENCE_MS, function()
    return current ~= review or not waiting.has(review.proposal.id)
  end, 5)
  if current == review then
    header.describe(review)
  elseif current and not current.draft:index_of_clash() then
    current:show_file(index, line)
  end
end

---@param review redline.Review
local function watch(review)
  local group = api.nvim_create_augroup('redline.review', {})
  api.nvim_create_autocmd('TabEnter', {
    group = group,
    callback = vim.schedule_wrap(function()
      local is_at_hand = current == review and review.answer and M.is_in_view() and not mode.is_typing()
      if is_at_hand and review.layout:is_whole() and vim.iter(review.draft.pairs):any(Pair.is_outdated) then
        refresh(review)
      end
    end),
  })
  api.nvim_create_autocmd('WinClosed', {
    group = group,
    callback = function(event)
      if not vim.list_contains(vim.tbl_values(review.layout.windows), tonumber(event.match)) then
        return
      end
      local returns = review.layout:is_current()
      vim.schedule(function()
        if current == review then
          local was_waiting = M.is_waiting()
          finish(review, 'later', { returns = returns })
          if was_waiting then
            message.show('Kept for later, as you left it')
          end
        end
      end)
    end,
  })
  -- Typing can resolve a clash or spare a deleted file, and an undo can take that back.
  api.nvim_create_autocmd({ 'TextChanged', 'InsertLeave' }, {
    group = group,
    callback = function()
      local file = review.draft.pairs[review.index].file
      if (file.clashLine or file.isDeleted) and review.layout:is_whole() then
        header.describe(review)
      end
    end,
  })
  api.nvim_create_autocmd({ 'TextChanged', 'TextChangedI', 'WinResized' }, {
    group = group,
    callback = paint.after_a_pause(function()
      review:redraw()
    end),
  })
  api.nvim_create_autocmd({ 'VimResized', 'TabEnter' }, {
    group = group,
    callback = vim.schedule_wrap(function()
      local layout = review.layout
      if current == review and M.is_in_view() and layout:is_whole() and not layout:has_wanted_columns() then
        review:show_file(review.index, api.nvim_win_get_cursor(layout.windows.new)[1])
      end
    end),
  })
  -- An adjusted proposal stops `:qall` only if no server keeps it.
  api.nvim_create_autocmd('ExitPre', {
    group = group,
    callback = function()
      review.draft:send()
      local at_risk = vim.tbl_map(function(pair)
        return pair.buffers.new
      end, review.draft:at_risk())
      for _, buffer in ipairs(vim.tbl_filter(api.nvim_buf_is_loaded, review.buffers)) do
        vim.bo[buffer].modified = vim.list_contains(at_risk, buffer)
      end
    end,
  })
end

--- Someone who is typing is only told: a view that opened on their Escape would get their next keys.
---@param proposal redline.Proposal
---@param client vim.lsp.Client
---@param on_answer fun(answer: redline.Answer) Called once.
function M.open(proposal, client, on_answer)
  if proposal.isUnreviewed then
    waiting.leave_out(proposal.id)
  end
  if mode.is_typing() or proposal.isUnasked and (M.is_waiting() or not presses.is_idle()) then
    on_answer({ verdict = 'later' })
    return message.show('To review: ' .. proposal.title)
  end
  M.put_off()
  if api.nvim_get_mode().mode:sub(1, 1) ~= 'n' then
    vim.cmd.normal({ vim.keycode('<Esc>'), bang = true })
  end
  local buffer = api.nvim_create_buf(false, true)
  api.nvim_buf_set_name(buffer, ('redline://%s/review'):format(proposal.id))
  current = setmetatable({
    proposal = proposal,
    answer = on_answer,
    layout = Layout.open(buffer),
    draft = Draft.new(proposal, client),
    index = 1,
    buffers = {},
    shown_at = presses.now(),
  }, Review)
  prepare(current, buffer)
  watch(current)
  current:show_file(current.draft:index_of_clash() or 1)
  -- A large review takes a while to build.
  current.shown_at = presses.now()
  api.nvim_echo({}, false, {})
  M.check_still_waiting()
end

--- Whether a review is open whose proposal still waits.
---@return boolean
function M.is_waiting()
  return current ~= nil and current.answer ~= nil
end

--- Whether the open review is the one to go on with. A proposal goes before unreviewed changes.
---@return boolean
function M.is_foremost()
  return M.is_waiting() and not (assert(current).proposal.isUnreviewed and #waiting.ids() > 0)
end

---@return boolean
function M.is_in_view()
  return current ~= nil and current.layout:is_current()
end

function M.focus()
  api.nvim_set_current_win(assert(current).layout.windows.new)
end

--- Ends the review of a proposal that was withdrawn, or decided elsewhere. A view in sight stays open in
--- every mode, as the person's next keys would otherwise reach one of their files.
function M.check_still_waiting()
  local review = current
  if not review or waiting.has(review.proposal.id) then
    return
  end
  answer(review, 'later')
  if review.layout:is_whole() then
    header.describe(review)
  end
  mode.after_typing(function()
    if not review.layout:is_current() and #review.draft:at_risk() == 0 then
      finish(review, 'later')
    end
  end)
end

function M.put_off()
  if current then
    finish(current, 'later')
  end
end

--- Says why, if the key that is being handled cannot decide `review`.
---@param review redline.Review
---@return boolean
local function takes_verdict(review)
  if not review.answer then
    message.show(header.ending_notice(review), vim.log.levels.WARN)
  elseif presses.is_hasty(review.shown_at, review.proposal.isUnasked and LOOK_MS or 0) then
    message.show('That key came too soon to count. Look, then press it again.')
  else
    return true
  end
  return false
end

---@param note? string
---@param rest? 'afterwards'
function M.accept(note, rest)
  local review = assert(current)
  local index = review.draft:index_of_clash()
  review.draft.remarks.note = note or review.draft.remarks.note
  if not takes_verdict(review) then
    return
  elseif index then
    review:show_file(index)
    return message.show('Resolve this conflict first.', vim.log.levels.WARN)
  end
  finish(review, 'accept', { rest = rest })
end

---@param reason? string Asked for if it is missing, and the person has not said anything yet.
---@param rest? 'reject'
function M.reject(reason, rest)
  local review = assert(current)
  local remarks, is_unreviewed = review.draft.remarks, review.proposal.isUnreviewed
  local function reject(note)
    remarks.note = note ~= '' and note or remarks.note
    if review.answer then
      finish(review, 'reject', { rest = rest })
    elseif current == review then
      message.show(header.ending_notice(review), vim.log.levels.WARN)
    end
  end
  if not takes_verdict(review) then
    return
  elseif reason or not is_unreviewed and (remarks.note or #remarks:comments(review.draft.pairs) > 0) then
    return reject(reason)
  end
  local verb = is_unreviewed and 'Revert all' or rest and 'Reject the rest' or 'Reject'
  message.ask(verb .. ', because (optional): ', remarks.note, reject)
end

return M
