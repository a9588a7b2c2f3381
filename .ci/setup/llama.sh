# Converts SmolLM2 for llama.cpp. The tests start llama-server on it.
export COMPACTD_TEST_MODEL="$TOOLS/smollm2-135m.gguf"
if [ ! -f "$COMPACTD_TEST_MODEL" ]; then
  python3 -m venv "$TOOLS/convert"
  "$TOOLS/convert/bin/pip" install --quiet gguf huggingface_hub
  "$TOOLS/convert/bin/python" "$COMPACTD_CORPUS/../make_test_model.py" \
    HuggingFaceTB/SmolLM2-135M-Instruct "$COMPACTD_TEST_MODEL"
fi
