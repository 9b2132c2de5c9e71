name: Build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2

      - name: Lint and test, with the desktop
        if: runner.os == 'Linux'
        run: .ci/run
      - name: Install tmux, and keep the paths of sockets short
        if: runner.os == 'macOS'
        run: |
          brew install tmux
          echo TMPDIR=/tmp >>"$GITHUB_ENV"
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: |
          choco install nsis --no-progress
          printf '%s\n' 'C:\Program Files (x86)\NSIS' >>"$GITHUB_PATH"
      - name: Test
        if: runner.os != 'Linux'
        run: |
          npm ci --prefix tests/client --ignore-scripts --no-audit --no-fund
          cargo build --locked --workspace
          cargo test --locked --workspace --no-fail-fast

      - name: Package
        run: installer/package.sh
      - name: Test the installer
        if: runner.os == 'Windows'
        run: |
          MEMLAMP_TEST_SETUP=$(cygpath -aw target/packages/*-setup.exe)
          export MEMLAMP_TEST_SETUP
          cargo test --locked --workspace --test e2e -- --ignored windows_installer
      - uses: actions/upload-artifact@v4
        with:
          name: memlamp-${{ runner.os }}
          path: target/packages/
          if-no-files-found: error
