-- The replace panel. The server writes and reads its text; this opens it and gives it keys.

local keys = require('redline.keys')
local mode = require('redline.mode')
local server = require('redline.server')

local M = {}

local PLUG = '<Plug>(redline-panel)'
local FIELDS = { search = true, replace = true, options = true, files = true }

---@class redline.PanelScope
---@field lines? [integer, integer] The first and the last, from 1.

--- Opens the panel for the word under the cursor, or for `selection`.
---@param selection? string
---@param scope? redline.PanelScope Keeps the search to this file.
function M.open(selection, scope)
  local file = server.file_of(0)
  if file and scope then
    server.admit(file)
  end
  server.execute('panel', {
    path = file or vim.fn.getcwd(),
    line = vim.fn.line('.'),
    column = vim.str_utfindex(vim.fn.getline('.'), 'utf-32', vim.fn.col('.') - 1, false) + 1,
    selection = selection,
    onlyPath = scope ~= nil,
    lines = scope and scope.lines,
  })
end

function M.open_at_cursor()
  if not mode.is_visual() then
    return M.open()
  end
  local lines = vim.fn.getregion(vim.fn.getpos('v'), vim.fn.getpos('.'), { type = vim.fn.mode() })
  vim.cmd.normal({ vim.keycode('<Esc>'), bang = true })
  M.open(table.concat(lines, '\n'))
end

---@param action 'accept'|'close'
function M.act(action)
  server.execute('panel', { path = vim.uri_from_bufnr(0), action = action })
end

---@param buffer integer
---@return boolean
function M.is_panel(buffer)
  return vim.api.nvim_buf_get_name(buffer):find('%.redline[/\\].*%.panel%.diff$') ~= nil
end

local function skip_match()
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title == 'Skip this match'
    end,
  })
end

--- A field holds one line, so Enter there goes to the end of the next.
---@return string
local function next_field()
  local label = vim.fn.getline('.'):match('^(%a+):')
  if not FIELDS[label] or vim.fn.pumvisible() == 1 then
    return '<CR>'
  end
  return label == 'files' and '<Esc>' or '<Down><End>'
end

--- Nothing in a panel is to be saved, so it must not stand in the way of quitting.
---@param buffer integer
local function keep_unmodified(buffer)
  if vim.b[buffer].redline_is_panel then
    return
  end
  vim.b[buffer].redline_is_panel = true
  local reset = vim.schedule_wrap(function()
    if vim.api.nvim_buf_is_loaded(buffer) then
      vim.bo[buffer].modified = false
    end
  end)
  vim.api.nvim_buf_attach(buffer, false, {
    on_lines = function()
      reset()
    end,
  })
end

--- Call it once the current buffer shows a panel, with the cursor on the field to type in.
function M.enter()
  keep_unmodified(vim.api.nvim_get_current_buf())
  vim.bo.swapfile, vim.bo.undofile, vim.bo.textwidth = false, false, 0
  keys.map(0, {
    panel_accept = function()
      M.act('accept')
    end,
    panel_close = function()
      M.act('close')
    end,
    panel_skip = skip_match,
    panel_source = vim.lsp.buf.definition,
  })
  vim.keymap.set('i', '<CR>', next_field, { buffer = 0, expr = true })
  vim.wo[0][0].winbar = table.concat(keys.legend('panel'), '  '):gsub('%%', '%%%%')
  vim.cmd.startinsert({ bang = true })
end

--- Maps the key that opens it, unless that would get in the way of one of the person's.
function M.offer_key()
  for _, lhs in ipairs(keys.chosen('panel')) do
    for _, in_mode in ipairs({ 'n', 'x' }) do
      if vim.fn.mapcheck(lhs, in_mode) == '' then
        vim.keymap.set(in_mode, lhs, PLUG, { desc = 'Redline: search and replace' })
      end
    end
  end
end

return M
