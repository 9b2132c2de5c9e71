name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A program needs at least the C library that it was built on, so these are built on the oldest that is supported.
          - { name: linux-x86_64, os: ubuntu-24.04, container: "debian:12" }
          - { name: linux-aarch64, os: ubuntu-24.04-arm, container: "debian:12" }
          - { name: windows-x86_64, os: windows-latest }
          - { name: macos-aarch64, os: macos-latest }
          - { name: macos-x86_64, os: macos-15-intel }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    steps:
      - name: Install what the container lacks
        if: matrix.container
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends ca-certificates curl git
          curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(cargo pkgid --package memlamp | sed 's/.*[#@]//')"
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: |
          choco install nsis --no-progress
          printf '%s\n' 'C:\Program Files (x86)\NSIS' >>"$GITHUB_PATH"
      - run: installer/package.sh
      - name: Check that the programs start
        run: |
          target/release/memlamp --version
          target/release/memlamp-tray --version
          target/release/memlamp-hook hook </dev/null
        env:
          MEMLAMP_HOME: ${{ runner.temp }}/memlamp
      - name: Check that they need no runtime that a clean Windows lacks
        if: runner.os == 'Windows'
        run: test -z "$(grep -il vcruntime140 target/release/memlamp*.exe)"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: target/packages/
          if-no-files-found: error

  publish:
    needs: package
    # The platforms that were built are published even if another failed. Running the workflow again adds the rest.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: packages
          merge-multiple: true
      - name: Publish the packages with their checksums
        run: |
          # No release is made if every platform failed.
          ls packages/*
          awk -v heading="## ${GITHUB_REF_NAME#v}" '/^## / { on = $0 == heading; next } on' CHANGELOG.md >notes.md
          gh release view "$GITHUB_REF_NAME" >/dev/null 2>&1 ||
            gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md
          gh release upload "$GITHUB_REF_NAME" --clobber packages/*
          # The checksums also cover what an earlier run published.
          gh release download "$GITHUB_REF_NAME" --pattern 'memlamp*' --dir published
          (cd published && sha256sum memlamp*) >SHA256SUMS
          gh release upload "$GITHUB_REF_NAME" --clobber SHA256SUMS
