# Installs Pi, tmux and the TypeScript compiler, checks the clients, and puts `pi` and `tsc` on PATH for the tests.
# One of the tests checks the Claude Code mod, since only a running Claude Code writes its types.
command -v tmux >/dev/null || micromamba install --yes --quiet --prefix "$TOOLS/conda" -c conda-forge tmux
npm --prefix editor-clients/pi install --silent --no-package-lock --no-audit --no-fund
npm --prefix editor-clients/opencode install --silent --ignore-scripts --no-package-lock --no-audit --no-fund
npm --prefix editor-clients/pi run --silent check
export PATH="$PWD/editor-clients/pi/node_modules/.bin:$PATH"
tsc --project editor-clients/opencode
