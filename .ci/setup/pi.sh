# Installs Pi, tmux and the TypeScript compiler, checks the extension, and puts `pi` on PATH for the tests.
command -v tmux >/dev/null || micromamba install --yes --quiet --prefix "$TOOLS/conda" -c conda-forge tmux
npm --prefix editor-clients/pi install --silent --no-package-lock --no-audit --no-fund
npm --prefix editor-clients/pi run --silent check
export PATH="$PWD/editor-clients/pi/node_modules/.bin:$PATH"
