.PHONY: helix-test

# Needs hx on PATH.
helix-test: $(INSTALLED)
	COMPACTD_TEST_ALL=1 $(BIN)/pytest tests/clients/editors/run_helix.py
