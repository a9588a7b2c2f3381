# Installs Pi and the TypeScript compiler, checks the extension, and puts `pi` on PATH for the tests.
npm --prefix editor-clients/pi install --silent --no-package-lock --no-audit --no-fund
npm --prefix editor-clients/pi run --silent check
export PATH="$PWD/editor-clients/pi/node_modules/.bin:$PATH"
