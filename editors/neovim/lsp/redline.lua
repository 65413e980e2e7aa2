---@brief
---
--- Reviewed edits from people and coding agents. This file works alone, with
--- `vim.lsp.enable('redline')`: a proposal then opens as a diff file, and code actions decide it.

---@param client vim.lsp.Client
local function announce_folders(client)
  local event = { added = client.workspace_folders or {}, removed = {} }
  client:notify('workspace/didChangeWorkspaceFolders', { event = event })
end

---@param client vim.lsp.Client
---@param folder string
local function add_folder(client, folder)
  local uri = vim.uri_from_fname(folder)
  client.workspace_folders = client.workspace_folders or {}
  for _, known in ipairs(client.workspace_folders) do
    if known.uri == uri then
      return
    end
  end
  table.insert(client.workspace_folders, { uri = uri, name = folder })
  if client.initialized then
    announce_folders(client)
  end
end

--- When a deletion leaves only a line that was empty before, Neovim 0.12 reports one line break too
--- few, in a message that could as well be true. So the whole text follows.
---@param client vim.lsp.Client
---@param buffer integer
local function mend_wrong_ranges(client, buffer)
  local line_count = vim.api.nvim_buf_line_count(buffer)
  local function recount()
    line_count = vim.api.nvim_buf_line_count(buffer)
  end
  vim.api.nvim_buf_attach(buffer, false, {
    on_reload = recount,
    on_lines = function(_, _, version, first, last)
      if not client.attached_buffers[buffer] then
        return true
      end
      local spares_a_line = last - first < line_count
      recount()
      if spares_a_line and line_count == 1 and vim.fn.getbufoneline(buffer, 1) == '' then
        local ending = vim.bo[buffer].fileformat == 'dos' and '\r\n' or '\n'
        -- Any other notification first sends the changes that Neovim holds back.
        announce_folders(client)
        client:notify('textDocument/didChange', {
          textDocument = { uri = vim.uri_from_bufnr(buffer), version = version },
          contentChanges = { { text = vim.bo[buffer].endofline and ending or '' } },
        })
      end
    end,
  })
end

---@param edit lsp.WorkspaceEdit
local function end_undo_steps(edit)
  for _, change in ipairs(edit.documentChanges or {}) do
    local buffer = change.textDocument and vim.uri_to_bufnr(change.textDocument.uri)
    if buffer and vim.api.nvim_buf_is_loaded(buffer) then
      vim.bo[buffer].undolevels = vim.bo[buffer].undolevels
    end
  end
end

--- Makes the edit an undo step of its own, also in Insert mode and with no key since the last edit.
---@type lsp.Handler
local function apply_edit(err, params, context)
  end_undo_steps(params.edit)
  local answer = vim.lsp.handlers['workspace/applyEdit'](err, params, context)
  end_undo_steps(params.edit)
  -- Neovim prints the URI of an outdated edit, which can need "Press ENTER".
  vim.cmd.redraw()
  return answer
end

--- Neovim 0.11 ends each message with a line break, and so stops at "Press ENTER".
---@type lsp.Handler
local function show_message(_, params)
  vim.cmd.redraw()
  vim.notify('redline: ' .. params.message, ({ vim.log.levels.ERROR, vim.log.levels.WARN })[params.type])
end

---@type vim.lsp.Config
return {
  cmd = { 'redline', 'lsp' },
  root_markers = { '.git' },
  -- With this, `gO` asks redline only in redline's own files.
  capabilities = { textDocument = { documentSymbol = { dynamicRegistration = true } } },
  -- One server takes every project: a second one would not know the first one's proposals.
  reuse_client = function(client, config)
    if client.name ~= config.name or client:is_stopped() then
      return false
    end
    add_folder(client, config.root_dir or vim.fn.getcwd())
    return true
  end,
  -- For the folders that were added while the server started.
  on_init = announce_folders,
  on_attach = mend_wrong_ranges,
  handlers = { ['workspace/applyEdit'] = apply_edit, ['window/showMessage'] = show_message },
}
