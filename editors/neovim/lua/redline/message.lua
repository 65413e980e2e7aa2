-- Messages of one line. A longer one stops Neovim at "Press ENTER", deaf to the server.

local mode = require('redline.mode')
local waiting = require('redline.waiting')

local M = {}

---@param text string
---@param width integer
---@return string
local function shortened(text, width)
  if vim.fn.strwidth(text) <= width then
    return text
  end
  local head = vim.fn.strcharpart(text, 0, width)
  while head ~= '' and vim.fn.strwidth(head .. '…') > width do
    head = vim.fn.slice(head, 0, -1)
  end
  return head .. '…'
end

--- `text` with its control characters, line breaks too, spelled out.
---@param text string
---@return string
function M.visible(text)
  return vim.fn.strtrans((text:gsub('%z', '\n')))
end

---@param text string
---@param level integer
---@param width integer
---@return string
local function one_line(text, level, width)
  local is_unopened = #waiting.ids() > 0 and not require('redline.review').is_waiting()
  local hint = is_unopened and level == vim.log.levels.INFO and ' (open with :Redline)' or ''
  return shortened(M.visible(text), width - #hint) .. hint
end

---@type integer?
local banner

local function close_banner()
  if banner and vim.api.nvim_buf_is_valid(banner) then
    vim.api.nvim_buf_delete(banner, { force = true })
  end
end

--- "-- INSERT --" and "-- TERMINAL --" hide the message line, also from someone who watches an agent there.
---@param line string
local function open_banner(line)
  close_banner()
  banner = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(banner, 0, -1, true, { line })
  vim.api.nvim_open_win(banner, false, {
    relative = 'editor',
    anchor = 'SE',
    row = vim.o.lines,
    col = vim.o.columns,
    width = math.max(vim.fn.strwidth(line), 1),
    height = 1,
    zindex = 201, -- Just above the message area.
    style = 'minimal',
    border = 'none',
    focusable = false,
    noautocmd = true,
  })
end

--- A warning or an error that does not fit is shown whole beside the cursor.
---@param text string
---@param level? integer One of `vim.log.levels`.
function M.show(text, level)
  level = level or vim.log.levels.INFO
  if vim.api.nvim_get_mode().mode:find('^[iRt]') and vim.fn.getcmdwintype() == '' then
    open_banner(one_line(text, level, vim.o.columns - #'-- TERMINAL -- '))
  end
  mode.after_typing(function()
    close_banner()
    local line = one_line(text, level, vim.v.echospace)
    -- Without this, a message would stack on the one before.
    vim.cmd.redraw()
    vim.notify(line, level)
    if level >= vim.log.levels.WARN and line ~= text then
      vim.lsp.util.open_floating_preview(vim.split(text, '\n'), '', { focus = false, border = 'single' })
    end
  end)
end

--- Asks for a line of text.
---@param prompt string
---@param default? string
---@param on_answer fun(typed: string)
---@param on_cancel? fun()
function M.ask(prompt, default, on_answer, on_cancel)
  vim.ui.input({ prompt = prompt, default = default }, function(typed)
    vim.cmd.redraw()
    vim.api.nvim_echo({}, false, {})
    if typed then
      on_answer(typed)
    elseif on_cancel then
      on_cancel()
    end
  end)
end

return M
