-- One file of a proposal, as two scratch buffers that carry its texts exactly.

local clash = require('redline.clash')
local server = require('redline.server')

local api = vim.api

---@alias redline.Sides { old: integer, new: integer }

---@class redline.Pair
---@field file redline.File
---@field is_dropped boolean
---@field buffers? redline.Sides Made when the file is first shown.
---@field private name string
---@field private target_tick? integer The `changedtick` of the target's buffer when the review opened.
---@field private on_change fun()
---@field private text string The proposed text, while no buffer holds it.
---@field private implies_break boolean Whether a break follows the last line. If not, an empty line shows one.
local Pair = {}
Pair.__index = Pair

--- A buffer of one empty line stands for no text, so it cannot stand for a lone break too.
---@param text string
---@return boolean
local function is_whole_lines(text)
  return text == '' or (#text > 1 and vim.endswith(text, '\n'))
end

---@param file redline.File
---@return integer?
local function target_tick(file)
  local target = server.buffer_of(file.uri)
  return target and api.nvim_buf_get_changedtick(target)
end

---@param id string The proposal's.
---@param index integer
---@param file redline.File
---@param on_change fun() Called when the proposed text may have changed.
---@return redline.Pair
function Pair.new(id, index, file, on_change)
  return setmetatable({
    file = file,
    is_dropped = file.isDropped == true,
    name = ('redline://%s/%d/%%s/'):format(id, index),
    on_change = on_change,
    target_tick = target_tick(file),
    text = file.newText,
    implies_break = is_whole_lines(file.oldText) and is_whole_lines(file.newText),
  }, Pair)
end

---@return boolean
function Pair:shows_final_break()
  local old, new = self.file.oldText, self.file.newText
  return not self.implies_break and (vim.endswith(old, '\n') or vim.endswith(new, '\n'))
end

---@private
---@param buffer integer
---@return string
function Pair:read(buffer)
  local text = table.concat(api.nvim_buf_get_lines(buffer, 0, -1, true), '\n')
  return self.implies_break and text ~= '' and text .. '\n' or text
end

---@private
---@param side 'old'|'new'
function Pair:fill(side)
  local buffer, text = self.buffers[side], side == 'old' and self.file.oldText or self.file.newText
  local options = vim.bo[buffer]
  local undolevels = options.undolevels
  options.modifiable, options.undolevels = true, -1
  api.nvim_buf_set_lines(buffer, 0, -1, true, self:split(text))
  options.modifiable, options.undolevels, options.modified = side == 'new', undolevels, false
  -- `:edit!` detaches this, and fills the buffer again.
  api.nvim_buf_attach(buffer, false, { on_lines = self.on_change })
  -- A filetype would bring other language servers and formatters.
  options.syntax = vim.filetype.match({ filename = self.file.path }) or ''
end

--- Lines typed into the proposal are indented as they would be in the file.
---@param buffer integer
---@param uri string
local function copy_indentation(buffer, uri)
  local target = server.buffer_of(uri)
  for _, option in ipairs(target and { 'expandtab', 'shiftwidth', 'softtabstop', 'tabstop' } or {}) do
    vim.bo[buffer][option] = vim.bo[target][option]
  end
end

--- Makes the buffers, and passes each to `prepare`, unless they exist.
---@param prepare fun(buffer: integer)
---@return redline.Sides
function Pair:load(prepare)
  if self.buffers then
    return self.buffers
  end
  self.buffers = { old = api.nvim_create_buf(false, true), new = api.nvim_create_buf(false, true) }
  for side, buffer in pairs(self.buffers) do
    api.nvim_buf_set_name(buffer, self.name:format(side) .. vim.fs.basename(self.file.path))
    prepare(buffer)
    copy_indentation(buffer, self.file.uri)
    self:fill(side)
    api.nvim_create_autocmd('BufReadCmd', {
      buffer = buffer,
      callback = function()
        self:fill(side)
        self.on_change()
      end,
    })
  end
  api.nvim_create_autocmd('BufUnload', {
    buffer = self.buffers.new,
    callback = function(event)
      self.text = self:read(event.buf)
    end,
  })
  return self.buffers
end

--- The text as the person has it now, or JSON's null for a dropped file.
---@return string|vim.NIL
function Pair:final_text()
  return self.is_dropped and vim.NIL or self:current_text()
end

---@private
---@return string
function Pair:current_text()
  return self.buffers and api.nvim_buf_is_loaded(self.buffers.new) and self:read(self.buffers.new)
    or self.text
end

---@private
---@param text string
---@return string[]
function Pair:split(text)
  return vim.split(self.implies_break and text:sub(1, -2) or text, '\n', { plain = true })
end

--- The lines of the new side, also if the file is dropped or has not been shown.
---@return string[]
function Pair:lines()
  return self:split(self:current_text())
end

--- Says what accepting does to the file.
---@param is_unreviewed? boolean
---@return string
function Pair:label(is_unreviewed)
  if self.is_dropped then
    return is_unreviewed and 'DROPPED: will be reverted' or 'DROPPED: will not be applied'
  elseif self.file.movedTo then
    return 'MOVED to ' .. self.file.movedTo
  elseif self.file.isDeleted then
    return self:final_text() == '' and 'DELETED (text here would keep it)' or 'KEPT, with this text'
  end
  return is_unreviewed and 'To keep (you can edit it)' or 'Proposed (you can edit it)'
end

--- Whether the target's buffer may have changed since the review opened.
---@return boolean
function Pair:is_outdated()
  return target_tick(self.file) ~= self.target_tick
end

---@return redline.Clash[]
function Pair:clashes()
  if self.is_dropped or not self.file.clashLine then
    return {}
  end
  return clash.find(self:lines(), self.file)
end

--- Whether the text differs from the one that the review opened with.
---@return boolean
function Pair:is_adjusted()
  return not self.is_dropped and self:final_text() ~= self.file.newText
end

--- Copies the text to an ordinary unsaved buffer, which `:qall` does not discard.
---@return integer
function Pair:copy_to_buffer()
  local buffer = api.nvim_create_buf(true, false)
  local text = (self:final_text() --[[@as string]]):gsub('\n$', '')
  api.nvim_buf_set_lines(buffer, 0, -1, true, vim.split(text, '\n', { plain = true }))
  return buffer
end

return Pair
