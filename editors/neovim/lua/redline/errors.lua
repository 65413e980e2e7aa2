-- Tells the server the errors that other language servers and linters find, so that an agent hears of new ones.

local hidden = require('redline.hidden')
local server = require('redline.server')

local api = vim.api
local M = {}

---@param buffer integer
local function report(buffer)
  local client = server.client()
  if not (client and api.nvim_buf_is_valid(buffer) and server.file_of(buffer)) then
    return
  end
  local errors = {}
  for _, found in ipairs(vim.diagnostic.get(buffer, { severity = vim.diagnostic.severity.ERROR })) do
    if found.source ~= 'redline' then
      local text = vim.fn.getbufoneline(buffer, found.lnum + 1)
      table.insert(
        errors,
        { line = found.lnum, message = found.message, text = vim.fn.strtrans(text:sub(1, 200)) }
      )
    end
  end
  if #errors > 0 or api.nvim_buf_is_loaded(buffer) or not hidden.unloaded[buffer] then
    server.notify(client, 'errors', { uri = vim.uri_from_bufnr(buffer), errors = errors })
  end
end

--- Reports every change, and to a server that has just started the errors that there are already.
function M.watch()
  local group, told = api.nvim_create_augroup('redline.errors', {}), nil
  api.nvim_create_autocmd('DiagnosticChanged', {
    group = group,
    callback = function(event)
      -- The event can come before the errors that it clears are gone.
      vim.schedule(function()
        report(event.buf)
      end)
    end,
  })
  api.nvim_create_autocmd('LspAttach', {
    group = group,
    callback = function()
      local client = server.client()
      if client and client ~= told then
        told = client
        for _, buffer in ipairs(api.nvim_list_bufs()) do
          if next(vim.diagnostic.count(buffer)) then
            report(buffer)
          end
        end
      end
    end,
  })
end

--- Has the language servers look at `uris` as they are on disk. Returns whether there is one that does.
---@param uris string[]
---@param is_saved boolean The files have just been written, and some servers check only then.
---@return boolean
function M.check(uris, is_saved)
  local has_any = false
  for _, uri in ipairs(uris) do
    local buffer = server.buffer_of(uri)
    if buffer and hidden.is_hidden(buffer) then
      hidden.unload(buffer)
    end
    buffer = server.buffer_of(uri) or hidden.load(vim.uri_to_fname(uri))
    local clients = vim.tbl_filter(function(client)
      return client.name ~= 'redline'
    end, buffer and vim.lsp.get_clients({ bufnr = buffer }) or {})
    has_any = has_any or #clients > 0
    for _, client in ipairs(clients) do
      local params = { textDocument = { uri = uri } }
      if is_saved and vim.tbl_get(client.server_capabilities or {}, 'textDocumentSync', 'save') then
        client:notify('textDocument/didSave', params)
      end
      -- Neovim asks such a server only about the buffers on the screen.
      if
        vim.fn.bufwinid(assert(buffer)) == -1 and client:supports_method('textDocument/diagnostic', buffer)
      then
        local options = vim.tbl_get(client.server_capabilities or {}, 'diagnosticProvider') or {}
        client:request(
          'textDocument/diagnostic',
          vim.tbl_extend('force', params, { identifier = options.identifier }),
          nil,
          buffer
        )
      end
    end
  end
  return has_any
end

return M
