-- Saves accepted edits, as agents read the disk. The person's other unsaved text stays unsaved.

local server = require('redline.server')
local text = require('redline.text')

local api = vim.api
local M = {}

---@class redline.Stamp
---@field size integer
---@field seconds integer
---@field nanoseconds integer

local CHANGED = 'it has changed on disk'
local ENDINGS = { unix = '\n', dos = '\r\n', mac = '\r' }

---@param file string
---@param expected? redline.Stamp Nil if the file must not exist.
local function check_stamp(file, expected)
  local found = vim.uv.fs_stat(file)
  local stamp = found and { size = found.size, seconds = found.mtime.sec, nanoseconds = found.mtime.nsec }
  if not vim.deep_equal(stamp, expected) then
    error(CHANGED, 0)
  end
end

--- Only `:write!` never asks, but it would also overwrite a read-only file, or lose a character.
---@param file string
---@param content string
local function check_writable(file, content)
  if vim.bo.readonly or (vim.uv.fs_stat(file) and vim.fn.filewritable(file) == 0) then
    error('it is read-only', 0)
  end
  local encoding = vim.bo.fileencoding
  if encoding ~= '' and not encoding:find('^u[tc][fs]') then
    if vim.iconv(vim.iconv(content, 'utf-8', encoding) or '', encoding, 'utf-8') ~= content then
      error(('it has a character that %s cannot hold'):format(encoding), 0)
    end
  end
end

--- Runs `action`, and then `cleanup` even if that fails.
---@param action fun()
---@param cleanup fun(has_succeeded: boolean)
local function finally(action, cleanup)
  local has_succeeded, failure = pcall(action)
  cleanup(has_succeeded)
  if not has_succeeded then
    error(failure, 0)
  end
end

local function end_undo_step()
  vim.bo.undolevels = vim.bo.undolevels
end

--- Runs `action` under `:lockmarks`, which has no public Lua form.
---@param action fun()
local function locking_marks(action)
  vim.b.redline_action = action
  finally(function()
    vim.cmd('keepjumps lockmarks call b:redline_action()')
  end, function()
    vim.b.redline_action = nil
  end)
end

--- Writes as `:write` does, with the person's autocommands.
---@param check fun() Runs after them, as a formatter can take seconds.
local function write_buffer(check)
  local last = api.nvim_create_autocmd('BufWritePre', { buffer = 0, callback = check })
  finally(function()
    vim.cmd('silent keepalt write! ++p')
  end, function()
    api.nvim_del_autocmd(last)
  end)
end

--- Neovim takes a file for its own only if it wrote the whole buffer there. Otherwise the next `:w` would
--- ask, and undoing back to the loaded text would look saved. So the buffer holds `lines` for a moment.
---@param lines string[]
local function write_other_lines(lines)
  local own, undo_step = text.lines(0), vim.fn.changenr()
  locking_marks(function()
    finally(function()
      text.set_lines(0, lines)
      vim.cmd('silent noautocmd keepalt lockmarks write! ++p')
    end, function()
      -- This leaves no trace in the undo history, and puts extmarks back.
      if vim.fn.changenr() ~= undo_step then
        vim.cmd('silent! noautocmd keepjumps lockmarks undo!')
      end
      -- Undo may be turned off.
      text.set_lines(0, own)
    end)
  end)
end

--- Writes `content` to the file of the current buffer.
---@param content string
---@param stamp? redline.Stamp
local function write(content, stamp)
  local file, ending = api.nvim_buf_get_name(0), ENDINGS[vim.bo.fileformat]
  local function check()
    check_stamp(file, stamp)
  end
  check()
  check_writable(file, content)
  -- With unsaved text, `content` has the disk's endings, and the person may have set 'fileformat' since.
  local is_converted = not content:find(ending, 1, true)
    or (
      ending == '\n'
      and not vim.endswith(vim.fn.getline(1), '\r')
      and not content:gsub('\r\n', ''):find('\n')
    )
  local sent_ending = is_converted and content:match('\r?\n') or ending
  local has_final_break = vim.endswith(content, sent_ending)
  local lines =
    vim.split(has_final_break and content:sub(1, -#sent_ending - 1) or content, sent_ending, { plain = true })
  local endofline, fixendofline = vim.bo.endofline, vim.bo.fixendofline
  vim.bo.endofline, vim.bo.fixendofline = has_final_break, false
  end_undo_step()
  finally(function()
    if vim.deep_equal(lines, text.lines(0)) then
      write_buffer(check)
    else
      write_other_lines(lines)
    end
  end, function(is_written)
    end_undo_step()
    vim.bo.fixendofline = fixendofline
    -- An empty file lacks no final break, so what is typed there next gets one.
    if not is_written or content == '' then
      vim.bo.endofline = endofline
    elseif has_final_break ~= endofline then
      -- Neovim tells no server when the option changes.
      server.send_whole_text(table.concat(text.lines(0), ending) .. (has_final_break and ending or ''))
    end
  end)
end

---@param buffer integer
---@param content string With the buffer's line endings.
---@param stamp? redline.Stamp What the file must still have, or nil if it must not exist.
---@return string? failure
function M.write(buffer, content, stamp)
  local failure = text.keeping_views(buffer, function()
    write(content, stamp)
  end)
  if failure then
    -- Lua's positions and tracebacks mean nothing to the person.
    local line = failure:gsub('\nstack traceback.*', '')
    return line:match(CHANGED) or line:match('.*(E%d+:[^\n]*)') or line
  end
end

return M
