# shellcheck shell=bash
# The system packages that the build needs, and how to install the ones that are missing. Sourced by other scripts.

BUILD_PACKAGES=(build-essential pkg-config libwebkit2gtk-4.1-dev libayatana-appindicator3-dev librsvg2-dev)

has() {
  command -v "$1" >/dev/null
}

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

as_root() {
  if [ "$(id -u)" -eq 0 ]; then
    "$@"
  elif has sudo; then
    sudo "$@"
  else
    fail "there is no sudo; have root run this first: $*"
  fi
}

# Takes Debian's names.
install_packages() {
  local package missing=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing system packages: ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# What the command needs, which is a C compiler. With `tray`, also what the tray needs.
install_build_packages() {
  local tray=${1:-}
  if [ "$(uname -s)" = Darwin ]; then
    xcode-select -p >/dev/null 2>&1 || fail "Apple's build tools are missing; run xcode-select --install"
  elif has apt-get; then
    if [ -n "$tray" ]; then install_packages "${BUILD_PACKAGES[@]}"; else install_packages build-essential; fi
  elif has cc && { [ -z "$tray" ] || pkg-config --exists webkit2gtk-4.1 2>/dev/null; }; then
    return
  elif has dnf; then
    as_root dnf install -y gcc ${tray:+pkgconf-pkg-config webkit2gtk4.1-devel librsvg2-devel}
  elif has pacman; then
    as_root pacman -S --needed --noconfirm gcc ${tray:+pkgconf webkit2gtk-4.1 librsvg}
  elif has zypper; then
    as_root zypper --non-interactive install gcc ${tray:+pkg-config 'pkgconfig(webkit2gtk-4.1)' librsvg-devel}
  else
    fail "install a C compiler${tray:+, pkg-config and the headers of WebKitGTK 4.1}, then run this again"
  fi
}
