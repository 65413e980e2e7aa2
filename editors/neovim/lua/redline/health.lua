-- `:checkhealth redline`.

local server = require('redline.server')
local waiting = require('redline.waiting')

local M = {}

function M.check()
  local health = vim.health
  health.start('redline')
  if not vim.g.redline_status then
    return health.error(
      'The plugin is not loaded.',
      'It needs Neovim 0.11.2 or later, and g:loaded_redline unset.'
    )
  end
  local client, obstacle = server.client(), server.obstacle()
  if obstacle then
    return health.error(obstacle)
  elseif not client then
    return health.warn(
      'The server is not running.',
      { ':Redline starts it.', 'Read ' .. vim.lsp.log.get_filename() }
    )
  end
  health.ok(('redline %s is running.'):format(client.server_info.version))
  if not vim.tbl_get(client.capabilities, 'experimental', 'redlineReview') then
    health.warn(
      'The server started before the plugin, so reviews open as files.',
      'Do not lazy-load the plugin.'
    )
  elseif client.flags.debounce_text_changes ~= 0 then
    health.error(
      'An edit could overwrite what you have just typed.',
      'Leave flags.debounce_text_changes at 0.'
    )
  end
  for _, folder in ipairs(client.workspace_folders or {}) do
    health.info('Workspace folder: ' .. folder.name)
  end
  health.info(('Waiting for review: %d'):format(#waiting.ids()))
end

return M
