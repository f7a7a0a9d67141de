# shellcheck shell=bash
# Provides Chromium, nginx and a Python that can drive the browser, and exports RELAY_TEST_BROWSER_PYTHON.
if ! command -v chromium >/dev/null || [ ! -x /usr/sbin/nginx ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-inter nginx-light
fi
# Playwright 1.66 sends a WebDriver command that Debian's Firefox does not have.
playwright=${RELAY_CLIENT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/relay-clients}/playwright-1.64.1
if [ ! -e "$playwright/installed" ]; then
  python3 -m venv --clear "$playwright" ||
    { apt-get update -qq && apt-get install -qq -y python3-venv && python3 -m venv --clear "$playwright"; }
  "$playwright/bin/pip" install --quiet --disable-pip-version-check playwright==1.64.1
  touch "$playwright/installed"
fi
export RELAY_TEST_BROWSER_PYTHON=$playwright/bin/python
