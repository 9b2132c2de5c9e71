#!/usr/bin/env bash
# Builds the programs and packages them into target/packages, together with a plain archive of them.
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
version=$(cargo pkgid --package memlamp | sed 's/.*[#@]//')
# A clean Windows has no VCRUNTIME140.dll.
export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS='-C target-feature=+crt-static'

# Packs the programs in a folder, for a platform such as x86_64-linux.
archive() {
  local name=memlamp-$version-$2 staged file
  staged=$(mktemp -d)
  mkdir "$staged/$name"
  for file in "$1"/{memlamp,memlamp-hook,memlamp-tray}{,.exe} "$1/WebView2Loader.dll" LICENSE; do
    if [ -f "$file" ]; then cp "$file" "$staged/$name"; fi
  done
  case $2 in
    *windows) (cd "$staged" && 7z a -tzip -bso0 "$name.zip" "$name" && mv "$name.zip" "$packages") ;;
    *) tar -czf "$packages/$name.tar.gz" -C "$staged" "$name" ;;
  esac
  rm -r "$staged"
}

build() {
  cargo build --locked --profile "${profile/debug/dev}" --workspace --bin memlamp --bin memlamp-hook --bin memlamp-tray "$@"
}

# Tauri's bundler takes the tray from the build, and all else from installer/staged.
bundle() {
  local memlamp=$target/$profile/memlamp staged=installer/staged options=(--ci --bundles "$1")
  [ $profile = release ] || options+=(--debug)
  if [ $own = linux ]; then install_build_packages tray; fi
  build
  # The bundler marks the tray with the kind of package that it is in, so the archive comes first.
  archive "$target/$profile" "$(rustc --print host-tuple | sed 's/-unknown-linux.*/-linux/; s/-apple-darwin/-macos/')"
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
  local programs=$target/$profile
  has makensis || fail "NSIS is missing; install it so that makensis is on the PATH"
  has 7z || fail "7-Zip is missing; install it so that 7z is on the PATH"
  if [ $own = windows ]; then
    build
  else
    build --target x86_64-pc-windows-gnu
    programs=$target/x86_64-pc-windows-gnu/$profile
  fi
  programs=$(cd "$programs" && pwd)
  archive "$programs" x86_64-windows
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
