-- What the person has typed lately. It tells a key that is meant from one that is doubled or held.

local M = {}

--- Longer than a keyboard waits before it repeats a held key.
local REPEAT_MS = 700

---@return number
function M.now()
  return vim.uv.hrtime() / 1e6
end

--- `gap` is the time since the key before, if that was the same one.
local last = { typed = '', at = -math.huge, gap = math.huge }
local is_idle = false

--- Calls `on_use` for each key, except for the repeats of one that gave a verdict.
---@param on_use fun()
function M.watch(on_use)
  vim.on_key(function(_, typed)
    -- Keys from `:normal` and from scripts have no typed form.
    if typed == '' then
      return
    end
    local now = M.now()
    last = { typed = typed, at = now, gap = typed == last.typed and now - last.at or math.huge }
    is_idle = is_idle and last.gap < REPEAT_MS
    if not is_idle then
      on_use()
    end
  end)
end

function M.note_verdict()
  is_idle = true
end

--- Whether the person has typed nothing since their last verdict.
---@return boolean
function M.is_idle()
  return is_idle
end

---@return string
function M.last_typed()
  return last.typed
end

--- Whether the key that is being handled came too soon to be about what is on the screen.
---@param shown_at number When that appeared, by `now`.
---@param look_ms integer How long it takes to notice that.
---@param repeat_ms? integer
---@return boolean
function M.is_hasty(shown_at, look_ms, repeat_ms)
  return last.at >= shown_at and (last.at - shown_at < look_ms or last.gap < (repeat_ms or REPEAT_MS))
end

return M
