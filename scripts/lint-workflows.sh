#!/usr/bin/env bash
# Checks the GitHub Actions workflows. actionlint runs ShellCheck on their scripts.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

need actionlint shellcheck
actionlint .github/workflows/*.yml
