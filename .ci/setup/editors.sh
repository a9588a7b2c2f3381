# The VS Code extension must compile and package. Neovim is tested beside a general YAML server.
make vsix

[ -d "$TOOLS/yaml/node_modules" ] ||
  npm install --prefix "$TOOLS/yaml" --no-audit --no-fund yaml-language-server@2.0.0
export PATH="$PATH:$TOOLS/yaml/node_modules/.bin"
