if vim.g.loaded_redline then
  return
end
vim.g.loaded_redline = true

if vim.fn.has('nvim-0.11.2') == 0 then
  vim.notify('redline needs Neovim 0.11.2 or later.', vim.log.levels.WARN)
  return
end

vim.g.redline_status = ''

vim.api.nvim_create_user_command('Redline', function(call)
  require('redline.command').run(call)
end, {
  desc = 'Review the waiting proposal, or propose an edit',
  nargs = '*',
  range = true,
  complete = function(lead, line, column)
    return require('redline.command').complete(lead, line:sub(1, column))
  end,
})

vim.keymap.set('n', '<Plug>(redline-start)', function()
  require('redline.command').start()
end, { desc = 'Redline: review what waits' })
vim.keymap.set({ 'n', 'x' }, '<Plug>(redline-panel)', function()
  require('redline.panel').open_at_cursor()
end, { desc = 'Redline: search and replace' })
for name, command in pairs({
  keep = 'keep',
  revert = 'revert',
  comment = 'comment',
  next = 'next',
  previous = 'previous',
  ['keep-all'] = 'keep!',
  ['revert-all'] = 'revert!',
  mode = 'mode toggle',
}) do
  vim.keymap.set('n', ('<Plug>(redline-%s)'):format(name), ('<Cmd>Redline %s<CR>'):format(command))
end

vim.lsp.config('redline', require('redline.protocol'))
require('redline.server').attach_everywhere()
require('redline.server').report_use()
require('redline.reload').watch_files()
require('redline.errors').watch()
require('redline.changes').watch()
-- By then the person's other plugins have mapped their keys.
vim.schedule(require('redline.panel').offer_key)
