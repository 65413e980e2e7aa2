-- The places where typing clashes with a proposal. Each has both versions between conflict markers.

local M = {}

---@class redline.Clash Its markers' lines, from 1.
---@field first integer
---@field middle integer
---@field last integer

--- Markers that the file has anyway, as in a merge, are its text and no clash.
---@param lines string[]
---@param file redline.File
---@return redline.Clash[]
function M.find(lines, file)
  local clashes, first, middle = {}, nil, nil
  for number, line in ipairs(lines) do
    if vim.startswith(line, '<<<<<<< ') and not file.oldText:find(line, 1, true) then
      first, middle = number, nil
    elseif first and not middle and line == '=======' then
      middle = number
    elseif middle and vim.startswith(line, '>>>>>>> ') then
      table.insert(clashes, { first = first, middle = middle, last = number })
      first, middle = nil, nil
    end
  end
  return clashes
end

--- Leaves one version of `clash`, and no marker.
---@param buffer integer
---@param clash redline.Clash
---@param side 'current'|'proposed'
function M.resolve(buffer, clash, side)
  local above, below = clash.first, clash.middle
  if side == 'proposed' then
    above, below = clash.middle, clash.last
  end
  local kept = vim.api.nvim_buf_get_lines(buffer, above, below - 1, true)
  vim.api.nvim_buf_set_lines(buffer, clash.first - 1, clash.last, true, kept)
end

return M
