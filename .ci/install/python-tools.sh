# shellcheck shell=bash
# Provides ruff, mypy, pytest, maturin, Schemathesis and Pydantic AI, and exports RELAY_TEST_PYTHON_TOOLS, the folder
# that has them.
python_tools=${RELAY_CLIENT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/relay-clients}/python-tools
if [ ! -e "$python_tools/installed-4" ]; then
  python3 -m venv --clear "$python_tools"
  "$python_tools/bin/pip" install --quiet --disable-pip-version-check 'ruff==0.14.*' 'mypy==1.18.*' 'schemathesis==4.*' \
    pytest 'maturin==1.*' 'pydantic-ai-slim==2.84.*'
  touch "$python_tools/installed-4"
fi
export RELAY_TEST_PYTHON_TOOLS=$python_tools/bin
