#!/bin/bash
# Renders the SVG sources into rendered/, which is committed so that a build needs neither tool.
# Needs rsvg-convert (librsvg2-bin) and ImageMagick.
set -euo pipefail
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

render() { rsvg-convert --width "$2" --height "$2" "$1.svg" --output "$3"; }

for lamp in recording working partly_paused warning paused; do
  render "$lamp" 64 "rendered/$lamp.png"
done

for size in 16 24 32 48 64 128 256 512; do
  render app "$size" "$scratch/$size.png"
done
for size in 32 128 512; do
  cp "$scratch/$size.png" "rendered/app-$size.png"
done
convert "$scratch"/{32,16,24,48,64,128}.png rendered/app.ico

# An icns file is nested chunks: a tag, a big-endian length that counts the header, and the content.
chunk() {
  printf '%s%b' "$1" "$(printf '%08x' $(($(wc -c <"$2") + 8)) | sed 's/../\\x&/g')"
  cat "$2"
}
{ chunk ic07 "$scratch/128.png"; chunk ic08 "$scratch/256.png"; chunk ic09 "$scratch/512.png"; } >"$scratch/images"
chunk icns "$scratch/images" >rendered/app.icns
