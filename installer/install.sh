#!/usr/bin/env bash
# Builds memlamp, installs it for the current user, connects the coding agents and starts it. Run it again to upgrade.
set -euo pipefail

usage() {
  cat <<'END'
usage: installer/install.sh [--prefix DIR] [--headless] [--no-model] [--uninstall]

  --prefix DIR  where bin/ and share/ go (default: ~/.local)
  --headless    leave out the tray, and so need neither GTK nor Node
  --no-model    do not download the embedding model
  --uninstall   run `memlamp uninstall`, then remove what this script installed
END
}

source_folder=$(cd "$(dirname "$0")/.." && pwd)
source "$source_folder/installer/packages.sh"

prefix=$HOME/.local tray=tray no_model='' action=set_up
while [ $# -gt 0 ]; do
  case $1 in
    --prefix) prefix=${2:?--prefix needs a folder} && shift ;;
    --prefix=*) prefix=${1#*=} ;;
    --headless) tray='' ;;
    --no-model) no_model=yes ;;
    --uninstall) action=take_down ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && fail "$1 is not an option" ;;
  esac
  shift
done
case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac
case $(uname -s) in
  Linux) app='' ;;
  Darwin) app=$HOME/Applications/memlamp.app ;;
  *) fail "this script is for Linux and macOS; docs/install.md has the steps for Windows" ;;
esac

memlamp=$prefix/bin/memlamp
built=${CARGO_TARGET_DIR:-$source_folder/target}
case $built in /*) ;; *) built=$PWD/$built ;; esac
manual=$prefix/share/man/man1/memlamp.1
entry=$prefix/share/applications/memlamp.desktop
icon=$prefix/share/icons/hicolor/scalable/apps/memlamp-tray.svg
bash_completions=$prefix/share/bash-completion/completions/memlamp
zsh_completions=$prefix/share/zsh/site-functions/_memlamp
fish_completions=$prefix/share/fish/vendor_completions.d/memlamp.fish

# Writes standard input to a file by a rename, so a hook never runs half a program and a running one is not disturbed.
put() {
  mkdir -p "$(dirname "$2")"
  cat >"$2.new"
  chmod "$1" "$2.new"
  mv -f "$2.new" "$2"
}

has_node() {
  has npm && [[ $(node --version) =~ ^v(20\.(19|[2-9][0-9])|22\.(1[3-9]|[2-9][0-9])|2[4-9]|[3-9][0-9])\. ]]
}

build() (
  has cargo || fail "Rust is missing; install 1.95 or later from https://rustup.rs"
  [ -z "$tray" ] || has_node || fail "the window needs npm and Node 20.19, 22.13, 24 or later; install one, or add --headless"
  install_build_packages "$tray"
  cd "$source_folder"
  export CARGO_TARGET_DIR=$built
  if [ -z "$tray" ]; then
    cargo build --release --locked --package memlamp
  elif [ -n "$app" ]; then
    installer/package.sh app
  else
    cargo build --release --locked --workspace --bin memlamp --bin memlamp-hook --bin memlamp-tray
  fi
)

# The hook goes after the command, since a newer hook has the worker replaced by whichever command is beside it.
copy_command() {
  put 755 "$memlamp" <"$built/release/memlamp"
  put 755 "$memlamp-hook" <"$built/release/memlamp-hook"
}

copy_programs() {
  if [ -z "$tray" ]; then
    copy_command
  elif [ -n "$app" ]; then
    mkdir -p "$(dirname "$app")" "$prefix/bin"
    rm -rf "$app"
    ditto "$built/release/bundle/macos/memlamp.app" "$app"
    ln -sf "$app/Contents/MacOS/memlamp" "$memlamp"
  else
    copy_command
    put 755 "$memlamp-tray" <"$built/release/memlamp-tray"
    put 644 "$icon" <"$source_folder/icons/app.svg"
    # The desktop's PATH may lack the prefix. An entry's reader undoes string escapes first and quoting second.
    local quoted
    quoted=$(sed -e 's/\\/\\\\\\\\/g' -e 's/["`$]/\\\\&/g' -e 's/%/%%/g' <<<"$memlamp-tray")
    { grep -v '^Exec=' "$source_folder/installer/linux/memlamp.desktop" && echo "Exec=\"$quoted\""; } | put 644 "$entry"
  fi
  "$memlamp" man | put 644 "$manual"
  "$memlamp" completions bash | put 644 "$bash_completions"
  "$memlamp" completions zsh | put 644 "$zsh_completions"
  "$memlamp" completions fish | put 644 "$fish_completions"
}

worker_is_running() {
  [[ $("$memlamp" status --json) =~ \"worker_pid\":\ *[0-9] ]]
}

desktop_has() {
  [[ $("$memlamp-tray" --check) == *"\"$1\":true"* ]]
}

start_tray() {
  if [ -n "$app" ]; then
    open "$app" || return
  else
    desktop_has display || return
    # Nothing that outlives this script may hold its output open, or a pipe after it would never end.
    (cd / && exec setsid "$memlamp-tray") </dev/null >/dev/null 2>&1 &
  fi
  for _ in $(seq 100); do
    worker_is_running && return
    sleep 0.2
  done
  echo "The tray did not start. Run memlamp-tray in a terminal to see why." >&2
  return 1
}

set_up() {
  build
  copy_programs
  echo "Installed $memlamp."
  # Whatever runs now is the program that was just replaced.
  "$memlamp" worker stop >/dev/null
  "$memlamp" init ${no_model:+--no-model}
  if [ -n "$tray" ] && start_tray; then
    if [ -n "$app" ] || desktop_has tray_host; then
      echo "The lamp is in the tray. Click it to pause."
    else
      echo "memlamp is running, but this desktop has no tray to show its lamp in. \`memlamp doctor\` says what to do."
    fi
  else
    # Any command that needs the worker starts it.
    "$memlamp" runs >/dev/null
    echo "The worker runs without a lamp. \`memlamp status\` shows its state, and \`memlamp pause\` pauses it."
  fi
  [ "$(command -v memlamp)" = "$memlamp" ] || echo "To type \`memlamp\`, put $prefix/bin first on your PATH."
}

take_down() {
  [ -x "$memlamp" ] || fail "there is no $memlamp; give the --prefix that it was installed with"
  "$memlamp" uninstall
  rm -f "$memlamp"{,-hook,-tray} "$manual" "$entry" "$icon" "$bash_completions" "$zsh_completions" "$fish_completions"
  [ -z "$app" ] || rm -rf "$app"
  echo "Removed the programs from $prefix."
}

"$action"
