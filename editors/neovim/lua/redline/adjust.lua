-- What the keys of a review do, short of a verdict.

local clash = require('redline.clash')
local header = require('redline.header')
local keys = require('redline.keys')
local message = require('redline.message')

local api = vim.api
local M = {}

---@type table<string, fun(review: redline.Review)>
local actions = {}

---@param review redline.Review
---@return redline.Pair pair The one on show.
---@return integer line The cursor's, on its new side.
local function place(review)
  return review.draft.pairs[review.index], api.nvim_win_get_cursor(review.layout.windows.new)[1]
end

function actions.drop_hunk(review)
  local file = place(review).file
  -- These have only one thing to drop. A new file less its one hunk would be an empty file.
  if file.isNew or file.isDeleted or (file.movedTo and file.oldText == file.newText) then
    actions.drop_file(review)
  elseif not review.layout:drop_hunk() then
    message.show(
      ('The cursor is not on a change: %s goes to the next one.'):format(keys.typed('next_change'))
    )
  end
end

--- Leaves the file on show out of the proposal, or takes it back in.
function actions.drop_file(review)
  local pair = place(review)
  pair.is_dropped = not pair.is_dropped
  review.draft:send_soon()
  header.describe(review)
end

function actions.next_file(review)
  review:show_file(review.index + 1)
end

function actions.previous_file(review)
  review:show_file(review.index - 1)
end

function actions.pick_file(review)
  local function format_item(pair)
    return message.visible(pair.file.path)
  end
  vim.ui.select(review.draft.pairs, { prompt = 'Go to file:', format_item = format_item }, function(_, index)
    vim.cmd.redraw()
    if index and review.layout:is_whole() then
      review:show_file(index)
    end
  end)
end

function actions.next_change(review)
  if review.layout:step(1) then
    return
  elseif review.index < #review.draft.pairs then
    return review:show_file(review.index + 1)
  end
  message.show('That was the last change.')
end

function actions.previous_change(review)
  if review.layout:step(-1) then
    return
  elseif review.index > 1 then
    review:show_file(review.index - 1)
    return review.layout:go_to_last()
  end
  message.show('That was the first change.')
end

function actions.columns(review)
  local _, line = place(review)
  review.layout:switch_columns()
  review:show_file(review.index, line)
end

function actions.help(review)
  review.shows_all_keys = not review.shows_all_keys
  header.describe(review)
end

function actions.note(review)
  message.ask('Note for the agent: ', review.draft.remarks.note, function(typed)
    review.draft.remarks.note = typed ~= '' and typed or nil
    review.draft:send()
    if review.layout:is_whole() then
      header.describe(review)
    end
  end)
end

function actions.comment(review)
  local pair, line = place(review)
  local remarks = review.draft.remarks
  message.ask(('Comment on line %d: '):format(line), remarks:comment_at(pair, line), function(typed)
    if review.layout:is_whole() then
      remarks:set_comment(pair, line, typed)
      review.draft:send()
    end
  end)
end

--- Resolves the clash at the cursor, and goes to the file's next one.
---@param review redline.Review
---@param side 'current'|'proposed'
local function take(review, side)
  local pair, line = place(review)
  local found = vim.iter(pair:clashes()):find(function(candidate)
    return candidate.first <= line and line <= candidate.last
  end)
  if found then
    clash.resolve(pair.buffers.new, found, side)
    header.describe(review)
  end
  local remaining = pair:clashes()[1]
  if remaining or found then
    review.layout:go_to(math.min((remaining or found).first, api.nvim_buf_line_count(pair.buffers.new)))
  end
  if not found then
    message.show(remaining and 'The cursor was not on a conflict. It is now.' or 'This file has no conflict.')
  end
end

function actions.take_current(review)
  take(review, 'current')
end

function actions.take_proposed(review)
  take(review, 'proposed')
end

--- Maps the keys in one of the review's buffers.
---@param review redline.Review
---@param buffer integer
function M.map(review, buffer)
  local function bound(action)
    return function()
      action(review)
    end
  end
  keys.map(buffer, vim.tbl_map(bound, actions))
  -- These are diff mode's, which one column lacks.
  for lhs, direction in pairs({ [']c'] = 1, ['[c'] = -1 }) do
    vim.keymap.set('n', lhs, function()
      if review.layout.windows.old then
        return vim.cmd(('silent! normal! %d%s'):format(vim.v.count1, lhs))
      end
      for _ = 1, vim.v.count1 do
        review.layout:step(direction)
      end
    end, { buffer = buffer })
  end
end

return M
