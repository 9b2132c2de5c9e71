#!/usr/bin/env bash
# Builds the programs and packages them into target/packages.
#
# usage: installer/package.sh [--debug] [linux | app | dmg | windows]
#   linux     a deb and an rpm
#   app, dmg  the macOS bundle, bare or in a disk image
#   windows   the installer. Anywhere but on Windows it is cross-built with MinGW
# The default is this machine's kind.
set -euo pipefail
cd "$(dirname "$0")/.."
source installer/packages.sh

profile=release
if [ "${1:-}" = --debug ]; then profile=debug && shift; fi
case $(uname -s) in Linux) own=linux ;; Darwin) own=dmg ;; *) own=windows ;; esac
kind=${1:-$own}
target=${CARGO_TARGET_DIR:-target}
mkdir -p "$target/packages"
packages=$(cd "$target/packages" && pwd)

build() {
  cargo build --locked --profile "${profile/debug/dev}" --workspace --bin memlamp --bin memlamp-hook --bin memlamp-tray "$@"
}

# Tauri's bundler takes the tray from the build, and all else from installer/staged.
bundle() {
  local memlamp=$target/$profile/memlamp staged=installer/staged options=(--ci --bundles "$1")
  [ $profile = release ] || options+=(--debug)
  build
  rm -rf $staged "$target/$profile/bundle"
  mkdir $staged
  cp "$memlamp" "$staged/memlamp-$(rustc --print host-tuple)"
  cp "$memlamp-hook" "$staged/memlamp-hook-$(rustc --print host-tuple)"
  "$memlamp" man | gzip -9n >$staged/memlamp.1.gz
  for shell in bash zsh fish; do "$memlamp" completions $shell >$staged/completions.$shell; done
  npm ci --prefix installer --ignore-scripts --no-audit --no-fund
  installer/node_modules/.bin/tauri bundle "${options[@]}" --config installer/bundle.json
  rm -r $staged
  find "$target/$profile/bundle" -maxdepth 2 -type f \( -name '*.deb' -o -name '*.rpm' -o -name '*.dmg' \) \
    -exec cp {} "$packages" \;
}

windows_installer() {
  local programs=$target/$profile version
  has makensis || fail "NSIS is missing; install it so that makensis is on the PATH"
  if [ $own = windows ]; then
    build
  else
    build --target x86_64-pc-windows-gnu
    programs=$target/x86_64-pc-windows-gnu/$profile
  fi
  version=$(cargo pkgid --package memlamp | sed 's/.*[#@]//')
  programs=$(cd "$programs" && pwd)
  local output=$packages/memlamp-$version-setup.exe
  if [ $own = windows ]; then programs=$(cygpath -w "$programs") output=$(cygpath -w "$output"); fi
  makensis -V2 -WX "-DVERSION=$version" "-DPROGRAMS=$programs" "-DOUTPUT=$output" installer/windows/memlamp.nsi
}

case $kind in
  linux) bundle deb,rpm ;;
  app | dmg) bundle "$kind" ;;
  windows) windows_installer ;;
  *) fail "$kind is none of linux, app, dmg and windows" ;;
esac
find "$packages" -type f
