VSCODE := editor-clients/vscode

.PHONY: vsix vscode-test

vsix: $(VSCODE)/node_modules/.package-lock.json
	npm --prefix $(VSCODE) run check
	npm --prefix $(VSCODE) run package

# Needs code-server and chromium on PATH. It takes the screenshot in the docs again.
vscode-test: vsix $(INSTALLED)
	PYTHONPATH=tests $(BIN)/python tests/clients/editors/run_vscode.py docs/images/vscode.png

$(VSCODE)/node_modules/.package-lock.json: $(VSCODE)/package-lock.json
	npm --prefix $(VSCODE) ci --no-audit --no-fund
