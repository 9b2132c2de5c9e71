#!/usr/bin/env bash
# Builds the release programs and times them beside /bin/true and deja. Linux only; run it on a quiet machine.
# Arguments choose parts and stores, as in `tests/bench.sh hooks large`. docs/performance.md has the method.
set -euo pipefail
cd "$(dirname "$0")/.."

npm ci --prefix tests/client --ignore-scripts --no-audit --no-fund >/dev/null
cargo build --locked --release --workspace --bin memlamp --bin memlamp-hook --bin memlamp-tray --bin speed

peer=$PWD/target/peers/deja
if [ ! -x "$peer/package/bin/deja" ]; then
  mkdir -p "$peer"
  architecture=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
  (cd "$peer" && npm pack --silent --ignore-scripts "@vshulcz/deja-vu-linux-$architecture@0.21.1" | xargs tar xzf)
fi

# The model is fetched first, since the run itself has no network: a peer may reach for one.
target/release/speed fetch
unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh \
  env DEJA="$peer/package/bin/deja" target/release/speed "$@"
