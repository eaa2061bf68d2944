#!/usr/bin/env sh
# Makes sure that the browser tests have a Chromium. The argument is a Python that has Playwright.
set -eu

if command -v chromium >/dev/null || command -v chromium-browser >/dev/null; then
    exit 0
fi

as_root=""
[ "$(id -u)" = 0 ] || as_root="sudo -n"
if grep -qx 'ID=debian' /etc/os-release 2>/dev/null &&
    $as_root apt-get update -qq &&
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        chromium fonts-dejavu-core fonts-noto-color-emoji; then
    exit 0
fi

"$1" -m playwright install chromium
