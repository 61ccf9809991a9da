#!/usr/bin/env bash
# Runs this folder's tests with an old git (Debian 11's) and with one that has reftable (Debian 13's).
# With --if-available, a git that cannot be had is named and left out. A failing test always fails the run.
set -euo pipefail
cd "$(dirname "$0")/../.."

for release in bullseye trixie; do
  folder=$PWD/node_modules/.cache/gits/$release
  if timeout 300 bash test/setups/fetch-git.sh "$release" "$folder"; then
    "$folder/bin/git" --version
    PATH="$folder/bin:$PATH" npx vitest run --project core test/setups
  else
    echo "NOT TESTED: the git of Debian $release could not be fetched" >&2
    [ "${1:-}" = --if-available ] || exit 1
  fi
done
