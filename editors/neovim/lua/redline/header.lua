-- The words round a review's diff: its title, keys and notes, and the label of each side.

local keys = require('redline.keys')
local waiting = require('redline.waiting')

local M = {}

---@param review redline.Review One that no longer has an answer due.
---@return string
function M.ending_notice(review)
  if not review.draft:has_server() then
    return 'redline has stopped, so this proposal no longer waits. :q closes it.'
  elseif waiting.has(review.proposal.id) then
    return 'This view is out of date. :Redline opens it again.'
  end
  return review.proposal.isUnreviewed and 'These changes have been decided, or have changed. :q closes this.'
    or 'This proposal no longer waits. :q closes it.'
end

---@param review redline.Review
---@return string[]
local function legend(review)
  local is_unreviewed = review.proposal.isUnreviewed
  local entries = keys.legend('main', is_unreviewed)
  table.insert(entries, math.max(#entries, 1), ':q later')
  if review.shows_all_keys then
    vim.list_extend(entries, keys.legend('more', is_unreviewed))
  end
  if #review.draft.pairs > 1 then
    vim.list_extend(entries, keys.legend('files', is_unreviewed))
  end
  return keys.lines(entries, vim.o.columns)
end

---@param review redline.Review
function M.describe(review)
  local proposal, pair, count = review.proposal, review.draft.pairs[review.index], #review.draft.pairs
  local lines = { { ('%s  +%d -%d'):format(proposal.title, proposal.added, proposal.removed), 'Title' } }
  local function add(texts, group)
    for _, text in ipairs(texts) do
      table.insert(lines, { text, group })
    end
  end
  add(
    review.answer and legend(review) or { M.ending_notice(review) },
    review.answer and 'Special' or 'ErrorMsg'
  )
  add(proposal.notes, 'WarningMsg')
  if review.answer and #pair:clashes() > 0 then
    add(
      { 'Edit the lines between the markers, or: ' .. table.concat(keys.legend('clash'), '  ') },
      'ErrorMsg'
    )
  end
  if pair:shows_final_break() then
    add({ 'An empty last line stands for the final line break.' }, 'WarningMsg')
  end
  add({ review.draft.remarks.note and 'Your note: ' .. review.draft.remarks.note }, 'RedlineNote')
  local place = count > 1 and ('%d/%d '):format(review.index, count) or ''
  local age = pair.file.isNew and ' (new file)' or proposal.isUnreviewed and ' (before)' or ' (now)'
  review.layout:set_labels(place .. pair.file.path, age, pair:label(proposal.isUnreviewed))
  review.layout:set_header(lines)
end

return M
