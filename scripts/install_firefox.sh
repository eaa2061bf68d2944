#!/usr/bin/env sh
# Makes sure that the browser tests have Firefox and geckodriver: those on PATH, or else conda-forge's.
set -eu

folder="$(dirname "$0")/../.scratch/firefox"
if [ -x "$folder/bin/geckodriver" ] || { command -v firefox && command -v geckodriver; } >/dev/null; then
    exit 0
fi
if ! command -v micromamba >/dev/null; then
    echo "The tests need Firefox and geckodriver on PATH, or micromamba to install them." >&2
    exit 1
fi
micromamba create --quiet --yes --prefix "$folder" --channel conda-forge firefox geckodriver
