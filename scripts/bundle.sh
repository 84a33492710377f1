#!/usr/bin/env bash
# scripts/bundle.sh PACKAGE: joins the extension's files into one, in a copy of the package.
# pi's loader spends about a millisecond on each file at every start.
set -euo pipefail
package=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
source scripts/tools.sh

need_packages .
# The result keeps the ending .ts, because only then does pi supply its own modules to it.
node_modules/.bin/esbuild extension/register.ts --bundle --packages=external --platform=node --format=esm \
  --target=node22 --log-level=warning --outfile="$package/extension/register.ts"
