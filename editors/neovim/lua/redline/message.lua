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
local function display(text, level)
  local is_unopened = #waiting.ids() > 0 and not require('redline.review').is_open()
  local hint = is_unopened and level == vim.log.levels.INFO and ' (open with :Redline)' or ''
  local line = shortened(M.visible(text), vim.v.echospace - #hint)
  -- Without this, a message would stack on the one before.
  vim.cmd.redraw()
  vim.notify(line .. hint, level)
  if level >= vim.log.levels.WARN and line ~= text and not mode.is_typing() then
    vim.lsp.util.open_floating_preview(vim.split(text, '\n'), '', { focus = false, border = 'single' })
  end
end

--- A warning or an error that does not fit is shown whole beside the cursor.
---@param text string
---@param level? integer One of `vim.log.levels`.
function M.show(text, level)
  local function now()
    display(text, level or vim.log.levels.INFO)
  end
  -- In Terminal mode the person may be watching the very agent that waits.
  if vim.api.nvim_get_mode().mode == 't' then
    return now()
  end
  mode.after_typing(now)
end

return M
