-- Turns a command line, its range and prompts into a call of one of the tools.

local message = require('redline.message')
local server = require('redline.server')

local M = {}

---@alias redline.Call vim.api.keyset.create_user_command.command_args

---@class redline.Tool
---@field path? string The parameter that names the file.
---@field prompts [string, string][] Parameters to ask for if missing, each with its prompt.
---@field options string[] For completion.
---@field preset fun(call: redline.Call, file: string?): table<string, any>

---@param first integer
---@param last integer
---@return string
local function text_of_lines(first, last)
  return table.concat(vim.api.nvim_buf_get_lines(0, first - 1, last, true), '\n')
end

--- The range's lines, or only the selected characters where it came from such a selection.
---@param call redline.Call
---@return string
function M.text_of_range(call)
  local first, last = vim.fn.getpos("'<"), vim.fn.getpos("'>")
  if call.range == 2 and vim.fn.visualmode() == 'v' and first[2] == call.line1 and last[2] == call.line2 then
    return table.concat(vim.fn.getregion(first, last), '\n')
  end
  return text_of_lines(call.line1, call.line2)
end

--- The range's first and last line, or the buffer's.
---@param call redline.Call
---@return integer, integer
local function lines_of(call)
  if call.range > 0 then
    return call.line1, call.line2
  end
  return 1, vim.api.nvim_buf_line_count(0)
end

---@type table<string, redline.Tool>
M.all = {
  replace = {
    path = 'file_path',
    prompts = { { 'file_path', 'In file: ' }, { 'old_string', 'Replace: ' }, { 'new_string', 'With: ' } },
    options = { 'expected_replacements=', 'file_path=' },
    preset = function(call, file)
      return { file_path = file, old_string = call.range > 0 and M.text_of_range(call) or nil }
    end,
  },
  search_and_replace = {
    path = 'path',
    prompts = {
      { 'path', 'In file or folder: ' },
      { 'search', 'Search for: ' },
      { 'replace', 'Replace with: ' },
    },
    options = { 'case_styles', 'glob=', 'ignore_case', 'path=', 'preserve_case', 'use_regex', 'whole_word' },
    preset = function(call, file)
      local lines = call.range > 0 and { call.line1, call.line2 } or {}
      return { path = file, multiline = true, start_line = lines[1], end_line = lines[2] }
    end,
  },
  write_to_file = {
    path = 'path',
    prompts = { { 'path', 'Write to: ' } },
    options = { 'path=' },
    preset = function(call)
      local first, last = lines_of(call)
      -- `raw` takes the line endings and the BOM from the content, so it has the buffer's, as with `:write`.
      local content = (text_of_lines(first, last) .. '\n'):gsub(
        '\n',
        vim.bo.fileformat == 'dos' and '\r\n' or '\n'
      )
      local bom = vim.bo.bomb and vim.bo.fileencoding == 'utf-8' and '\u{FEFF}' or ''
      return { content = bom .. content, line_count = last - first + 1, raw = true }
    end,
  },
  apply_patch = {
    prompts = {},
    options = { 'raw' },
    preset = function(call)
      local first, last = lines_of(call)
      return { patch = text_of_lines(first, last) .. '\n', directory = vim.fn.getcwd() }
    end,
  },
}

--- Asks for each missing parameter in turn. Cancelling a prompt ends the call.
---@param tool redline.Tool
---@param parameters table<string, any>
---@param done fun()
local function ask(tool, parameters, done)
  local missing = vim.iter(tool.prompts):find(function(prompt)
    return parameters[prompt[1]] == nil
  end)
  if not missing then
    return done()
  end
  local name, prompt = missing[1], missing[2]
  vim.ui.input({ prompt = prompt, completion = name == tool.path and 'file' or nil }, function(typed)
    vim.cmd.redraw()
    if typed then
      parameters[name] = typed
      ask(tool, parameters, done)
    end
  end)
end

---@param name string
---@param call redline.Call
function M.run(name, call)
  local tool, file = M.all[name], server.file_of(0)
  local parameters = tool.preset(call, file)
  for _, word in ipairs(vim.list_slice(call.fargs, 2)) do
    local parameter, value = word:match('^([^=]+)=(.*)$')
    parameters[parameter or word] = value or true
  end
  if not tool.path then
    return server.execute(name, parameters, 'command')
  end
  ask(tool, parameters, function()
    local path = parameters[tool.path]
    if type(path) ~= 'string' or path == '' then
      return message.show(('Name a file, as in %s=notes.txt'):format(tool.path), vim.log.levels.WARN)
    end
    parameters[tool.path] = vim.fs.abspath(path)
    if path == file then
      server.admit(path)
    end
    server.execute(name, parameters, 'command')
  end)
end

return M
