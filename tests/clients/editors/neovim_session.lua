-- Edits a spec in a real Neovim, and prints what it saw as JSON. Arguments: the client's folder, two files.
local client_folder, spec, other_yaml = arg[1], arg[2], arg[3]
local seen = {}

local function until_true(what, condition)
  if not vim.wait(30000, condition, 20) then
    error(('never happened: %s\n%s'):format(what, table.concat(vim.fn.getline(1, '$'), '\n')))
  end
end

local function client_names()
  local names = vim.tbl_map(function(client)
    return client.name
  end, vim.lsp.get_clients({ bufnr = 0 }))
  table.sort(names)
  return names
end

local function own_diagnostics()
  return vim.tbl_filter(function(diagnostic)
    return diagnostic.source == 'compactd'
  end, vim.diagnostic.get(0))
end

local function go_to(pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern) > 0, 'not in the buffer: ' .. pattern)
end

local function text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), '\n')
end

local function until_lens(title)
  until_true('the lens ' .. title, function()
    return vim.iter(vim.lsp.codelens.get({ bufnr = 0 })):any(function(found)
      return found.lens.command.title:find(title, 1, true) ~= nil
    end)
  end)
end

local function run_lens(title)
  vim.ui.select = function(items, options, choose)
    for _, item in ipairs(items) do
      if options.format_item(item):find(title, 1, true) then
        return choose(item)
      end
    end
  end
  until_lens(title)
  vim.fn.cursor(1, 1)
  vim.lsp.codelens.run()
end

vim.cmd('filetype on')
vim.opt.expandtab = true
vim.opt.runtimepath:append(client_folder)
vim.lsp.enable('compactd')
vim.lsp.config('yamlls', {
  cmd = { 'yaml-language-server', '--stdio' },
  filetypes = { 'yaml' },
  settings = { yaml = { schemaStore = { enable = false } } },
})
vim.lsp.enable('yamlls')

vim.cmd.edit(vim.fn.fnameescape(spec))
until_true('diagnostics', function()
  return #own_diagnostics() > 0 and #client_names() == 2
end)
seen.on_spec = client_names()
local client = vim.lsp.get_clients({ name = 'compactd' })[1]
local wrong = own_diagnostics()[1]
seen.encoding, seen.code = client.offset_encoding, wrong.code
seen.underlined = vim.api.nvim_buf_get_text(0, wrong.lnum, wrong.col, wrong.end_lnum, wrong.end_col, {})[1]

vim.fn.cursor(wrong.lnum + 1, 1)
vim.lsp.buf.code_action({ apply = true, context = { only = { 'quickfix' }, diagnostics = {} } })
until_true('the quick fix', function()
  return #own_diagnostics() == 0
end)

go_to('source: \\zs.pi/session-state/decisions')
vim.lsp.buf.rename('notes/choices.json', { name = 'compactd' })
until_true('the rename', function()
  return text():find('choices') ~= nil
end)

until_true('hints', function()
  return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0
end)
seen.hint = vim.lsp.inlay_hint.get({ bufnr = 0 })[1].inlay_hint.label

go_to('^reassemble')
vim.fn.append(vim.fn.line('.') - 1, '  ')
go_to('^  $')
local position = { line = vim.fn.line('.') - 1, character = 2 }
local params = { textDocument = vim.lsp.util.make_text_document_params(), position = position }
local reply = client:request_sync('textDocument/completion', params, 30000, vim.api.nvim_get_current_buf())
for _, item in ipairs(reply.result.items) do
  if item.label == 'llm extract' then
    vim.opt.virtualedit = 'onemore'
    vim.fn.cursor(0, 3)
    vim.snippet.expand(item.textEdit.newText)
  end
end
until_true('a warning for the new extract', function()
  return #own_diagnostics() == 1 and own_diagnostics()[1].code == 'unused-extract'
end)

run_lens('Use this spec')
until_lens('In force')
local active = vim.fs.dirname(spec) .. '/active'
seen.chosen = vim.fn.readfile(active)
vim.fn.writefile({ 'debugging' }, active)
vim.cmd.doautocmd('FocusGained')
until_lens("the bundled 'debugging'")
run_lens('Preview')
until_true('the report', function()
  return vim.bo.filetype == 'markdown'
end)
seen.report = text()

vim.cmd.edit(vim.fn.fnameescape(spec))
vim.cmd('%substitute/budget: 1000/budget: 2000/')
run_lens('Preview')
until_true('the second report', function()
  return text():find('budget of 2,000', 1, true) ~= nil
end)

vim.cmd.edit(vim.fn.fnameescape(other_yaml))
until_true('the general server', function()
  return #client_names() > 0
end)
seen.on_other_yaml = client_names()

io.stdout:write(vim.json.encode(seen))
vim.cmd('qall!')
