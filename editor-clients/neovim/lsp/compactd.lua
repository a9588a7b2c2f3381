-- With this folder on 'runtimepath', `vim.lsp.enable('compactd')` is all the set-up. Needs Neovim 0.11.

--- The folder that holds the spec's `.pi`, or nil for any other file.
local function spec_root(path)
  return path:match('^(.*)/%.pi/compaction/[^/]+%.ya?ml$') or path:match('^(.*)/%.pi/compaction%.yaml$')
end

--- The lenses work on the file, so it is saved first.
local function save_and_run(command, context)
  vim.api.nvim_buf_call(context.bufnr, function()
    vim.cmd.update()
  end)
  local params = { command = command.command, arguments = command.arguments }
  vim.lsp.get_client_by_id(context.client_id):request('workspace/executeCommand', params, nil, context.bufnr)
end

--- Asks the server for them again, too.
local function show_lenses(buffer)
  if vim.lsp.codelens.enable then
    vim.lsp.codelens.enable(false, { bufnr = buffer })
    vim.lsp.codelens.enable(true, { bufnr = buffer })
  else
    vim.lsp.codelens.refresh({ bufnr = buffer })
  end
end

--- Neovim 0.12's own handler does nothing in a buffer that has been edited.
local function refresh_lenses(_, _, context)
  for buffer in pairs(vim.lsp.get_client_by_id(context.client_id).attached_buffers) do
    show_lenses(buffer)
  end
  return vim.NIL
end

--- On Linux, Neovim does not watch files for servers. Coming back to a spec is when they may have changed.
local function refresh_on_return(client, buffer)
  vim.api.nvim_create_autocmd({ 'BufEnter', 'FocusGained', 'ShellCmdPost' }, {
    group = vim.api.nvim_create_augroup('compactd.' .. buffer, {}),
    buffer = buffer,
    callback = function()
      client:notify('workspace/didChangeWatchedFiles', { changes = {} })
    end,
  })
end

return {
  cmd = { 'compactd', 'serve' },
  filetypes = { 'yaml' },
  -- The server starts only if `attach` is called, so other YAML files are left alone.
  root_dir = function(buffer, attach)
    local root = spec_root(vim.fs.normalize(vim.api.nvim_buf_get_name(buffer), { expand_env = false }))
    if root then
      attach(root == '' and '/' or root)
    end
  end,
  commands = {
    ['compactd.useSpec'] = save_and_run,
    ['compactd.preview'] = save_and_run,
    ['compactd.showSpecInForce'] = save_and_run,
  },
  handlers = { ['workspace/codeLens/refresh'] = refresh_lenses },
  on_attach = function(client, buffer)
    refresh_on_return(client, buffer)
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    show_lenses(buffer)
  end,
}
