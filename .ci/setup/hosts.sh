# Installs Claude Code, Codex and OpenCode, and the sandbox in which the tests run them.
# They are not put on PATH: the tests use these copies and no other.
[ -x "$TOOLS/sandbox/bin/bwrap" ] ||
  micromamba create --yes --quiet --prefix "$TOOLS/sandbox" -c conda-forge bubblewrap

hosts="@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @opencode/cli@2.2.5"
if [ "$(cat "$TOOLS/hosts/installed" 2>/dev/null)" != "$hosts" ]; then
  npm install --prefix "$TOOLS/hosts" --silent --ignore-scripts --no-audit --no-fund $hosts
  echo "$hosts" >"$TOOLS/hosts/installed"
fi
