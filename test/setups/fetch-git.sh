#!/usr/bin/env bash
# Usage: fetch-git.sh RELEASE FOLDER
# Unpacks the git of a Debian release, so that FOLDER/bin/git runs it. It comes from the mirror that apt is set up with,
# and nothing is installed.
set -euo pipefail
release=$1
mkdir -p "$2"
folder=$(cd "$2" && pwd)
"$folder/bin/git" --version >/dev/null 2>&1 && exit 0

mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
[ -n "$mirror" ] || { echo "apt knows no Debian mirror; on Debian, run apt-get update" >&2; exit 1; }

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state/lists/partial" "$state/parts"
touch "$state/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg target=Packages] $mirror $release main" >"$state/list"
private_apt() {
  apt-get -qq -o Dir::Etc::SourceList="$state/list" -o Dir::Etc::SourceParts="$state/parts" -o Dir::State="$state" \
    -o Dir::State::Status="$state/status" -o Dir::Cache="$state" -o Acquire::Retries=3 -o APT::Sandbox::User="$(id -un)" "$@"
}
private_apt update --error-on=any
(cd "$state" && private_apt download git libc6 libpcre2-8-0 zlib1g)
root=$folder/root
rm -rf "$root"
for package in "$state"/*.deb; do dpkg-deb --extract "$package" "$root"; done

programs=$root/usr/lib/git-core
# A newer git needs its own C library, which must not reach the programs that git starts. So each of git's programs
# becomes a script that calls that library's loader.
if ! "$programs/git" --version >/dev/null 2>&1; then
  loader=$(find "$root" -name 'ld-linux*.so.*' -path '*-linux-gnu*/*' -print -quit)
  mkdir "$root/real"
  for program in "$programs"/*; do
    [ -f "$program" ] && [ ! -L "$program" ] && cmp -s -n 4 "$program" /bin/sh || continue
    real=$root/real/${program##*/}
    mv "$program" "$real"
    printf '#!/bin/sh\nexec "%s" --library-path "%s" --argv0 "$0" "%s" "$@"\n' "$loader" "${loader%/*}" "$real" >"$program"
    chmod +x "$program"
  done
fi
"$programs/git" --version >/dev/null

mkdir -p "$folder/bin"
printf '#!/bin/sh\nGIT_EXEC_PATH="%s" GIT_TEMPLATE_DIR="%s" exec "%s" "$@"\n' \
  "$programs" "$root/usr/share/git-core/templates" "$programs/git" >"$folder/bin/git"
chmod +x "$folder/bin/git"
