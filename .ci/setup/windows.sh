# What can be shown of Windows and macOS here. mypy knows which calls each platform lacks.
for platform in win32 darwin; do
  .venv/bin/mypy --platform "$platform" --cache-dir ".mypy_cache/$platform"
done

# On Windows, hosts run hooks with PowerShell.
[ -x "$TOOLS/powershell/bin/pwsh" ] ||
  micromamba create --yes --quiet --prefix "$TOOLS/powershell" -c conda-forge powershell
export PATH="$PATH:$TOOLS/powershell/bin"
