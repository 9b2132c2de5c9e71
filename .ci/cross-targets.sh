# shellcheck shell=bash
# Gives cargo the standard library for Windows and macOS. Source it after installer/packages.sh.

CROSS_TARGETS=(x86_64-pc-windows-gnu aarch64-apple-darwin)

has_cross_targets() {
  local target
  for target in "${CROSS_TARGETS[@]}"; do
    [ -d "$(rustc --print target-libdir --target "$target")" ] || return
  done
}

add_cross_targets() {
  install_packages gcc-mingw-w64-x86-64-win32
  has_cross_targets && return
  local version toolchain
  version=$(rustc -V | cut -d' ' -f2)
  toolchain=$(realpath -m "${CARGO_TARGET_DIR:-target}/cross-toolchain-$version")
  if [ ! -d "$toolchain" ]; then
    timeout 120 rustup target add "${CROSS_TARGETS[@]}" && return
    has micromamba || fail "rustup could not add ${CROSS_TARGETS[*]}, and there is no micromamba to get their source"
    echo "Building the standard library for ${CROSS_TARGETS[*]} instead"
    build_cross_toolchain "$version" "$toolchain.partial"
    mv "$toolchain.partial" "$toolchain"
  fi
  export PATH=$toolchain/bin:$PATH
}

# Copies the installed toolchain, and builds the libraries into the copy from conda-forge's package of their source.
build_cross_toolchain() (
  local version=$1 toolchain=$2 rustlib=$2/lib/rustlib sysroot target object
  sysroot=$(rustc --print sysroot) scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  rm -rf "$toolchain"
  mkdir -p "$toolchain"
  cp -a "$sysroot/bin" "$sysroot/lib" "$toolchain"
  micromamba create -q -y -p "$scratch/source" -c conda-forge --no-deps "rust-src=$version"
  rm -rf "$rustlib/src"
  cp -aL "$scratch/source/lib/rustlib/src" "$rustlib"

  export PATH=$toolchain/bin:$PATH RUSTC_BOOTSTRAP=1
  export RUSTFLAGS="-Zforce-unstable-if-unmarked -Cembed-bitcode=yes"
  cargo new -q --lib --vcs none "$scratch/empty"
  cd "$scratch/empty" || exit
  for target in "${CROSS_TARGETS[@]}"; do
    cargo build -q --release --target-dir built --target "$target" -Zbuild-std=std,panic_abort,panic_unwind,test
    mkdir -p "$rustlib/$target/lib"
    cp "built/$target"/release/deps/*.{rlib,rmeta} "$rustlib/$target/lib"
    rm "$rustlib/$target"/lib/libempty-*
  done
  for object in rsbegin rsend; do
    rustc --target x86_64-pc-windows-gnu --emit=obj -o "$rustlib/x86_64-pc-windows-gnu/lib/$object.o" \
      "$rustlib/src/rust/library/rtstartup/$object.rs"
  done
)
