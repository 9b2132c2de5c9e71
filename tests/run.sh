#!/usr/bin/env bash
# Installs what the tests need, then runs the formatters, the linters and every test.
# Arguments go to the test runner: `tests/run.sh pause` runs only the tests with "pause" in their names.
set -euo pipefail
cd "$(dirname "$0")/.."

source installer/packages.sh
install_packages "${BUILD_PACKAGES[@]}" git tmux faketime xvfb xauth dbus dbus-x11 xfce4-panel xfconf openbox dunst \
  xdotool imagemagick webkit2gtk-driver fonts-dejavu-core adwaita-icon-theme libglib2.0-bin

npm ci --prefix tests/client --ignore-scripts --no-audit --no-fund
npm ci --prefix ui --no-audit --no-fund

if [ $# -eq 0 ]; then
  cargo fmt --all --check
  npm run --prefix ui lint
  npm run --prefix ui check
  cargo clippy --locked --workspace --all-targets -- -D warnings
fi

cargo build --locked --workspace
cargo test --locked --workspace --no-fail-fast -- "$@"
# These mount a small disk or act as another user.
if [ $# -eq 0 ] && [ "$(id -u)" -eq 0 ]; then
  cargo test --locked --workspace --test e2e -- --ignored as_root
fi
