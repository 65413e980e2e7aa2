-- What a reviewer says to the agent: a note on the whole review, and comments on its lines.

local paint = require('redline.paint')
local text = require('redline.text')
local visible = require('redline.message').visible

local api = vim.api

---@class redline.Comment
---@field file integer From 0.
---@field line integer From 1.
---@field text string

---@class redline.FileComments
---@field lines string[] The text that they were last placed in.
---@field by_line table<integer, string>

---@class redline.Remarks
---@field note? string
---@field private files table<string, redline.FileComments> By URI.
local Remarks = {}
Remarks.__index = Remarks

local namespace = api.nvim_create_namespace('redline.remarks')

--- They outlive a view that is closed for later.
---@type table<string, redline.Remarks>
local undecided = {}

---@param id string The proposal's.
---@return redline.Remarks
function Remarks.of(id)
  undecided[id] = undecided[id] or setmetatable({ files = {} }, Remarks)
  return undecided[id]
end

---@param id string
function Remarks.forget(id)
  undecided[id] = nil
end

--- The comments on a file, moved along with whatever has changed in it.
---@private
---@param pair redline.Pair
---@return table<integer, string>
function Remarks:placed(pair)
  local before, lines, by_line = self.files[pair.file.uri], pair:lines(), {}
  local hunks = before and text.hunks_between(before.lines, lines) or {}
  for line, comment in vim.spairs(before and before.by_line or {}) do
    local moved = math.min(text.line_after(line, hunks), #lines)
    by_line[moved] = by_line[moved] and by_line[moved] .. ' ' .. comment or comment
  end
  self.files[pair.file.uri] = { lines = lines, by_line = by_line }
  return by_line
end

---@param pair redline.Pair
---@param line integer
---@return string?
function Remarks:comment_at(pair, line)
  return self:placed(pair)[line]
end

---@param pair redline.Pair
---@param line integer
---@param comment string Empty to take one back.
function Remarks:set_comment(pair, line, comment)
  self:placed(pair)[line] = comment ~= '' and comment or nil
  self:draw(pair)
end

---@param pair redline.Pair One that is on show.
function Remarks:draw(pair)
  local buffer = pair.buffers.new
  api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for line, comment in pairs(self.files[pair.file.uri] and self:placed(pair) or {}) do
    local rows = vim.tbl_map(function(row)
      return { { row, 'RedlineNote' } }
    end, paint.wrapped('↳ ' .. visible(comment), paint.room(buffer).width))
    -- A row of its own would put the sides of a diff out of step.
    local look = vim.fn.getwinvar(vim.fn.bufwinid(buffer), '&diff') == 1 and { virt_text = rows[1] }
    api.nvim_buf_set_extmark(buffer, namespace, line - 1, 0, look or { virt_lines = rows })
  end
end

---@param all redline.Pair[]
---@return redline.Comment[]
function Remarks:comments(all)
  local comments = {}
  for index, pair in ipairs(all) do
    for line, comment in vim.spairs(self.files[pair.file.uri] and self:placed(pair) or {}) do
      table.insert(comments, { file = index - 1, line = line, text = comment })
    end
  end
  return comments
end

return Remarks
