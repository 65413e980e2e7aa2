-- The open review, from the server's request to its answer. There is at most one.

local Layout = require('redline.layout')
local Pair = require('redline.pair')
local keys = require('redline.keys')
local message = require('redline.message')
local mode = require('redline.mode')
local waiting = require('redline.waiting')

local api = vim.api
local M = {}

---@class redline.Review
---@field proposal redline.Proposal
---@field answer fun(answer: redline.Answer)
---@field pairs redline.Pair[]
---@field index integer Of the pair on show.
---@field buffers integer[]
---@field layout redline.Layout
---@field is_gone? boolean The server no longer lists it.

---@type redline.Review?
local current

---@param review redline.Review
---@param verdict 'accept'|'reject'|'later'
---@param options? { reason?: string, returns?: boolean }
local function finish(review, verdict, options)
  if current ~= review then
    return
  end
  current, options = nil, options or {}
  api.nvim_del_augroup_by_name('redline.review')
  local texts = verdict ~= 'reject' and vim.tbl_map(Pair.final_text, review.pairs) or nil
  review.answer({ verdict = verdict, reason = options.reason, texts = texts })
  review.layout:close(review.buffers, options.returns or review.layout:is_current())
end

---@param review redline.Review
local function describe(review)
  local proposal, pair, layout = review.proposal, review.pairs[review.index], review.layout
  local lines = { { ('%s  +%d -%d'):format(proposal.title, proposal.added, proposal.removed), 'Title' } }
  if review.is_gone then
    table.insert(lines, { 'This proposal no longer waits. It closes when you stop typing.', 'ErrorMsg' })
  end
  for _, legend in ipairs(keys.legend(#review.pairs > 1)) do
    table.insert(lines, { legend, 'Special' })
  end
  for _, note in ipairs(proposal.notes) do
    table.insert(lines, { note, 'WarningMsg' })
  end
  if pair:shows_final_break() then
    table.insert(lines, { 'An empty last line stands for the final line break.', 'WarningMsg' })
  end
  local place = #review.pairs > 1 and ('%d/%d '):format(review.index, #review.pairs) or ''
  layout:set_label('old', place .. pair.file.path .. (pair.file.isNew and ' (new file)' or ' (now)'))
  layout:set_label('new', pair.is_dropped and 'DROPPED: will not be applied' or 'Proposed (you can edit it)')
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
  review.index = (index - 1) % #review.pairs + 1
  review.layout:compare(review.pairs[review.index]:load(function(buffer)
    prepare(review, buffer)
  end))
  describe(review)
  review.layout:go_to_first_change()
end

---@param review redline.Review
local function watch_for_closing(review)
  local group = api.nvim_create_augroup('redline.review', {})
  api.nvim_create_autocmd('WinClosed', {
    group = group,
    pattern = vim.tbl_map(tostring, vim.tbl_values(review.layout.windows)),
    callback = function()
      local returns = review.layout:is_current()
      vim.schedule(function()
        if current == review then
          finish(review, 'later', { returns = returns })
          message.show('Kept for later, as you left it')
        end
      end)
    end,
  })
  -- An adjusted proposal is no unsaved file, and must not stop `:qall`.
  api.nvim_create_autocmd('ExitPre', {
    group = group,
    callback = function()
      for _, buffer in ipairs(vim.tbl_filter(api.nvim_buf_is_loaded, review.buffers)) do
        vim.bo[buffer].modified = false
      end
    end,
  })
end

--- Someone who is typing is only told: a view that opened on their Escape would get their next keys.
---@param proposal redline.Proposal
---@param answer fun(answer: redline.Answer) Called once.
function M.open(proposal, answer)
  if mode.is_typing() then
    answer({ verdict = 'later' })
    return message.show('To review: ' .. proposal.title)
  end
  M.put_off()
  if api.nvim_get_mode().mode:sub(1, 1) ~= 'n' then
    vim.cmd.normal({ vim.keycode('<Esc>'), bang = true })
  end
  local header = api.nvim_create_buf(false, true)
  api.nvim_buf_set_name(header, ('redline://%s/review'):format(proposal.id))
  local layout = Layout.open(header)
  current = { proposal = proposal, answer = answer, pairs = {}, index = 1, buffers = {}, layout = layout }
  for index, file in ipairs(proposal.files) do
    current.pairs[index] = Pair.new(proposal.id, index, file)
  end
  prepare(current, header)
  watch_for_closing(current)
  show_file(current, 1)
  api.nvim_echo({}, false, {})
  M.close_if_gone()
end

---@return boolean
function M.is_open()
  return current ~= nil
end

---@return boolean
function M.is_in_view()
  return current ~= nil and current.layout:is_current()
end

function M.focus()
  api.nvim_set_current_win(assert(current).layout.windows.new)
end

--- Closes the view of a proposal that was withdrawn, or decided elsewhere.
function M.close_if_gone()
  local review = current
  if not review or vim.list_contains(waiting.ids(), review.proposal.id) then
    return
  end
  review.is_gone = true
  -- Closing now would send the rest of the typing into the person's own file.
  if review.layout:is_current() and mode.is_typing() then
    describe(review)
  end
  mode.after_typing(function()
    finish(review, 'later')
  end)
end

function M.put_off()
  if current then
    finish(current, 'later')
  end
end

function M.accept()
  finish(assert(current), 'accept')
end

---@param reason? string Asked for if missing.
function M.reject(reason)
  local review = assert(current)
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
  -- A new file less its one hunk would be an empty file.
  if review.pairs[review.index].file.isNew then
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
  local pair = review.pairs[review.index]
  pair.is_dropped = not pair.is_dropped
  describe(review)
end

return M
