-- The open review, from the server's request to its answer. There is at most one.

local Draft = require('redline.draft')
local Layout = require('redline.layout')
local Pair = require('redline.pair')
local clash = require('redline.clash')
local keys = require('redline.keys')
local message = require('redline.message')
local mode = require('redline.mode')
local server = require('redline.server')
local waiting = require('redline.waiting')

local api = vim.api
local M = {}

local REFRESH_PATIENCE_MS = 5000

---@class redline.Review
---@field proposal redline.Proposal
---@field answer? fun(answer: redline.Answer) Nil once the proposal no longer waits for this view.
---@field draft redline.Draft
---@field index integer Of the pair on show.
---@field buffers integer[]
---@field layout redline.Layout

---@type redline.Review?
local current

--- Gives the server the texts: with the answer if that is still due, else as a draft.
---@param review redline.Review
---@param verdict 'accept'|'reject'|'later'
---@param reason? string
local function answer(review, verdict, reason)
  if review.answer then
    review.answer({ verdict = verdict, reason = reason, texts = review.draft:hand_over() })
    review.answer = nil
  else
    review.draft:send()
  end
end

---@param review redline.Review
---@param verdict 'accept'|'reject'|'later'
---@param options? { reason?: string, returns?: boolean }
local function finish(review, verdict, options)
  if current ~= review then
    return
  end
  current, options = nil, options or {}
  api.nvim_del_augroup_by_name('redline.review')
  answer(review, verdict, options.reason)
  local copies = vim.tbl_map(Pair.copy_to_buffer, review.draft:at_risk())
  review.layout:close(review.buffers, options.returns or review.layout:is_current())
  if #copies > 0 then
    message.show(
      ('redline has stopped. Your adjusted text is in buffer %s.'):format(table.concat(copies, ', ')),
      vim.log.levels.WARN
    )
  end
end

--- The first file that still has a clash.
---@param review redline.Review
---@return integer?
local function index_of_clash(review)
  for index, pair in ipairs(review.draft.pairs) do
    if #pair:clashes() > 0 then
      return index
    end
  end
end

---@param review redline.Review
---@return string
local function ending_notice(review)
  if vim.list_contains(waiting.ids(), review.proposal.id) then
    return 'This view is out of date. :Redline opens the proposal again.'
  end
  return review.draft:has_server() and 'This proposal no longer waits. :q closes it.'
    or 'redline has stopped, so this proposal no longer waits. :q closes it.'
end

---@param review redline.Review
local function describe(review)
  local proposal, layout = review.proposal, review.layout
  local pair, count = review.draft.pairs[review.index], #review.draft.pairs
  local lines = { { ('%s  +%d -%d'):format(proposal.title, proposal.added, proposal.removed), 'Title' } }
  table.insert(lines, review.answer and { keys.legend(), 'Special' } or { ending_notice(review), 'ErrorMsg' })
  if count > 1 then
    table.insert(lines, { keys.legend('files'), 'Special' })
  end
  for _, note in ipairs(proposal.notes) do
    table.insert(lines, { note, 'WarningMsg' })
  end
  if review.answer and #pair:clashes() > 0 then
    table.insert(lines, { 'Edit the lines between the markers, or: ' .. keys.legend('clash'), 'ErrorMsg' })
  end
  if pair:shows_final_break() then
    table.insert(lines, { 'An empty last line stands for the final line break.', 'WarningMsg' })
  end
  local place = count > 1 and ('%d/%d '):format(review.index, count) or ''
  layout:set_label('old', place .. pair.file.path .. (pair.file.isNew and ' (new file)' or ' (now)'))
  layout:set_label('new', pair:label())
  layout:set_header(lines)
end

---@param review redline.Review
---@param buffer integer
local function prepare(review, buffer)
  table.insert(review.buffers, buffer)
  vim.bo[buffer].buftype, vim.bo[buffer].modeline = 'acwrite', false
  keys.map(buffer, M)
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

---@param review redline.Review
---@param index integer Wraps round.
local function show_file(review, index)
  review.index = (index - 1) % #review.draft.pairs + 1
  local pair = review.draft.pairs[review.index]
  review.layout:compare(pair:load(function(buffer)
    prepare(review, buffer)
  end))
  describe(review)
  review.layout:go_to(vim.tbl_get(pair:clashes(), 1, 'first'))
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
    return current ~= review or not vim.list_contains(waiting.ids(), review.proposal.id)
  end, 5)
  if current == review then
    describe(review)
  elseif current and not index_of_clash(current) then
    show_file(current, index)
    current.layout:go_to(line)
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
    pattern = vim.tbl_map(tostring, vim.tbl_values(review.layout.windows)),
    callback = function()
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
        describe(review)
      end
    end,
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
  if mode.is_typing() then
    on_answer({ verdict = 'later' })
    return message.show('To review: ' .. proposal.title)
  end
  M.put_off()
  if api.nvim_get_mode().mode:sub(1, 1) ~= 'n' then
    vim.cmd.normal({ vim.keycode('<Esc>'), bang = true })
  end
  local header = api.nvim_create_buf(false, true)
  api.nvim_buf_set_name(header, ('redline://%s/review'):format(proposal.id))
  local layout = Layout.open(header)
  local draft = Draft.new(proposal, client)
  current =
    { proposal = proposal, answer = on_answer, draft = draft, index = 1, buffers = {}, layout = layout }
  prepare(current, header)
  watch(current)
  show_file(current, index_of_clash(current) or 1)
  api.nvim_echo({}, false, {})
  M.check_still_waiting()
end

--- Whether a review is open whose proposal still waits.
---@return boolean
function M.is_waiting()
  return current ~= nil and current.answer ~= nil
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
  if not review or vim.list_contains(waiting.ids(), review.proposal.id) then
    return
  end
  answer(review, 'later')
  if review.layout:is_whole() then
    describe(review)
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

function M.accept()
  local review = assert(current)
  local index = index_of_clash(review)
  if not review.answer then
    message.show(ending_notice(review), vim.log.levels.WARN)
  elseif index then
    show_file(review, index)
    message.show('Resolve this clash first.', vim.log.levels.WARN)
  else
    finish(review, 'accept')
  end
end

---@param reason? string Asked for if missing.
function M.reject(reason)
  local review = assert(current)
  if not review.answer then
    return message.show(ending_notice(review), vim.log.levels.WARN)
  end
  if reason then
    return finish(review, 'reject', { reason = reason ~= '' and reason or nil })
  end
  vim.ui.input({ prompt = 'Reject, because (optional): ' }, function(typed)
    vim.cmd.redraw()
    if typed and current == review then
      M.reject(typed)
    end
  end)
end

function M.drop_hunk()
  local review = assert(current)
  local file = review.draft.pairs[review.index].file
  -- These have only one thing to drop. A new file less its one hunk would be an empty file.
  if file.isNew or file.isDeleted or (file.movedTo and file.oldText == file.newText) then
    M.drop_file()
  elseif not review.layout:drop_hunk() then
    message.show('The cursor is not on a change: ]c goes to the next one.')
  end
end

function M.next_file()
  local review = assert(current)
  show_file(review, review.index + 1)
end

function M.previous_file()
  local review = assert(current)
  show_file(review, review.index - 1)
end

--- Leaves the file on show out of the proposal, or takes it back in.
function M.drop_file()
  local review = assert(current)
  local pair = review.draft.pairs[review.index]
  pair.is_dropped = not pair.is_dropped
  review.draft:send_soon()
  describe(review)
end

--- Resolves the clash at the cursor, and goes to the file's next one.
---@param side 'current'|'proposed'
local function take(side)
  local review = assert(current)
  local pair = review.draft.pairs[review.index]
  local line = api.nvim_win_get_cursor(review.layout.windows.new)[1]
  local found = vim.iter(pair:clashes()):find(function(candidate)
    return candidate.first <= line and line <= candidate.last
  end)
  if found then
    clash.resolve(pair.buffers.new, found, side)
    describe(review)
  end
  local remaining = pair:clashes()[1]
  if remaining or found then
    review.layout:go_to(math.min((remaining or found).first, api.nvim_buf_line_count(pair.buffers.new)))
  end
  if not found then
    message.show(remaining and 'The cursor was not on a clash. It is now.' or 'This file has no clash.')
  end
end

function M.take_current()
  take('current')
end

function M.take_proposed()
  take('proposed')
end

return M
