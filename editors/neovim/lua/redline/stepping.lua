-- Goes through the unreviewed changes with one key each. The keys are borrowed until Escape or an edit.

local changes = require('redline.changes')
local keys = require('redline.keys')
local message = require('redline.message')
local paint = require('redline.paint')
local presses = require('redline.presses')
local server = require('redline.server')
local status = require('redline.status')
local unreviewed = require('redline.unreviewed')

local api = vim.api
local M = {}

--- A key that comes sooner after a move, or after itself, was doubled or is held.
local LOOK_MS = 250

---@class redline.Stepping
---@field shown_at number When the cursor came to its change.
---@field left? integer Changes. The legend waits for it, as no key counts before the first move has ended.
---@field is_busy? boolean The server has yet to answer the last key.
---@field shows_all_keys? boolean
---@field bar? integer The buffer of the legend.
---@field give_back? fun() Ends the loan of the keys in the buffer that has them.

---@type redline.Stepping?
local state

---@type table<string, function>
local actions = {}

---@param stepping redline.Stepping
local function hide(stepping)
  if stepping.bar and api.nvim_buf_is_valid(stepping.bar) then
    api.nvim_buf_delete(stepping.bar, { force = true })
  end
  if stepping.give_back then
    stepping.give_back()
  end
  stepping.bar, stepping.give_back = nil, nil
end

function M.leave()
  if state then
    api.nvim_del_augroup_by_name('redline.stepping')
    hide(state)
    state = nil
  end
end

---@return string[]
local function borrowed_keys()
  return vim.iter(vim.tbl_keys(actions)):map(keys.chosen):flatten():totable()
end

--- Maps the keys in the current buffer.
---@return fun() give_back
local function borrow_keys()
  local buffer, borrowed = api.nvim_get_current_buf(), borrowed_keys()
  local function mapping_of(lhs)
    return vim.fn.maparg(lhs, 'n', false, true)
  end
  local before = vim.tbl_map(mapping_of, borrowed)
  keys.map(buffer, actions)
  local function give_back()
    for index, lhs in ipairs(borrowed) do
      -- A plugin that has attached meanwhile keeps what it has mapped.
      if vim.startswith(mapping_of(lhs).desc or '', 'Redline: ') then
        vim.keymap.del('n', lhs, { buffer = buffer })
        if before[index].buffer == 1 then
          vim.fn.mapset(before[index])
        end
      end
    end
  end
  return function()
    if api.nvim_buf_is_loaded(buffer) then
      api.nvim_buf_call(buffer, give_back)
    end
  end
end

--- Opens the legend along the bottom of the current window, or its top if the cursor is down there.
---@param stepping redline.Stepping
---@return integer buffer
local function open_bar(stepping)
  local entries = vim.list_extend({ ('%d left:'):format(stepping.left) }, keys.legend('step'))
  vim.list_extend(entries, stepping.shows_all_keys and keys.legend('step_more') or {})
  local buffer, width, height = api.nvim_create_buf(false, true), vim.fn.winwidth(0), vim.fn.winheight(0)
  local lines = keys.lines(entries, width)
  api.nvim_buf_set_lines(buffer, 0, -1, true, lines)
  api.nvim_open_win(buffer, false, {
    relative = 'win',
    row = vim.fn.winline() > height - #lines and 0 or height - #lines,
    col = 0,
    width = width,
    height = #lines,
    zindex = 40, -- Below a hover.
    style = 'minimal',
    border = 'none',
    focusable = false,
    noautocmd = true,
  })
  return buffer
end

--- Puts the keys and their legend where the cursor is, if that is in a file.
local function show()
  if state and vim.fn.getcmdwintype() == '' then
    hide(state)
    if server.file_of(0) then
      state.give_back, state.bar = borrow_keys(), state.left and open_bar(state)
    end
  end
end

---@param left integer
local function recount(left)
  assert(state).left = left
  if left == 0 then
    M.leave()
  end
  show()
end

--- Runs a command that moves on, and takes no other key until it has.
---@param send fun(on_end: fun(progress: redline.Progress?))
local function move_on(send)
  local stepping = assert(state)
  if stepping.is_busy then
    return
  end
  stepping.is_busy = true
  send(function(progress)
    stepping.is_busy, stepping.shown_at = false, presses.now()
    if state == stepping then
      recount(progress and progress.left or status.unreviewed().changes)
    end
  end)
end

---@param backwards boolean
local function go(backwards)
  move_on(function(on_end)
    unreviewed.go(backwards, on_end)
  end)
end

--- From between two changes, the key only goes to the next one.
---@param verb 'keep'|'revert'
local function decide(verb)
  if presses.is_hasty(assert(state).shown_at, LOOK_MS, LOOK_MS) then
    return
  elseif not changes.at_cursor() then
    return go(false)
  end
  move_on(function(on_end)
    unreviewed.decide(verb, 'onward', on_end)
  end)
end

--- It asks first, as the key is one of Neovim's own at any other time.
---@param verb 'keep'|'revert'
local function decide_all(verb)
  local question = ('%s %s?'):format(verb == 'keep' and 'Keep' or 'Revert', unreviewed.extent())
  local is_sure = vim.fn.confirm(question, '&Yes\n&No', 2) == 1
  vim.cmd.redraw()
  if is_sure then
    M.leave()
    unreviewed.decide(verb, 'all')
  end
end

---@generic T
---@param action fun(argument: T)
---@param argument? T
---@return fun()
local function with(action, argument)
  return function()
    action(argument)
  end
end

actions.step_keep = with(decide, 'keep')
actions.step_revert = with(decide, 'revert')
actions.step_next = with(go, false)
actions.step_previous = with(go, true)
actions.step_comment = with(unreviewed.comment)
actions.step_keep_all = with(decide_all, 'keep')
actions.step_revert_all = with(decide_all, 'revert')
actions.step_mode = with(unreviewed.set_mode, 'toggle')
actions.step_list = changes.list
actions.step_leave = M.leave

function actions.step_help()
  assert(state).shows_all_keys = not assert(state).shows_all_keys
  show()
end

local function watch()
  local group = api.nvim_create_augroup('redline.stepping', {})
  local function on(events, callback, pattern)
    api.nvim_create_autocmd(events, { group = group, pattern = pattern, callback = callback })
  end
  on({ 'BufEnter', 'WinEnter', 'WinResized', 'CursorMoved' }, vim.schedule_wrap(show))
  on({ 'InsertEnter', 'TabLeave' }, M.leave)
  -- A revert and an agent change the text too.
  on('TextChanged', function()
    local is_ours = vim.list_contains(vim.tbl_map(vim.keycode, borrowed_keys()), presses.last_typed())
    if vim.bo.modified and not is_ours and not assert(state).is_busy then
      M.leave()
    end
  end)
  on('User', function()
    if not assert(state).is_busy then
      recount(status.unreviewed().changes)
    end
  end, 'RedlineStatus')
end

--- Starts at the change under the cursor, or else at the next one.
function M.start()
  if status.unreviewed().changes == 0 then
    return message.show('No change is unreviewed.')
  end
  M.leave()
  state = { shown_at = presses.now() }
  watch()
  if not changes.at_cursor() then
    return go(false)
  end
  paint.reveal(vim.fn.line('.'))
  recount(status.unreviewed().changes)
end

return M
