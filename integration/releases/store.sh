#!/usr/bin/env bash
# Has a release write one of each thing that users keep, for test_releases.py to read in later ones.
# Usage: store.sh BIN_FOLDER VERSION, where VERSION/project is written against that release.
set -euo pipefail
gridtest=$(realpath "$1/gridtest")
release=$(realpath "$(dirname "${BASH_SOURCE[0]}")/$2")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
mkdir "$work/stored"
cd "$work/stored"
export GRIDTEST_DEVICE=sim

for source in stored_test.cpp program.c; do
  cp "$release/project/$source" .
  for arch in sm_75 gfx942 gfx1100; do
    "$gridtest" cc --arch $arch -O2 -g0 "-ffile-prefix-map=$(realpath "${gridtest%/*}/..")=." \
      $source -o "${source%.*}.$arch.image"
  done
  rm $source
done
for shard in 1 2; do
  PATH=${gridtest%/*}:$PATH gridtest run stored_test.*.image --shard $shard/2 \
    --junit shard$shard.xml >/dev/null || (($? == 1))
done
# A report names the loader by its path.
grep -rlF "${gridtest%/*}/" . | xargs -r sed -i "s|${gridtest%/*}/||g"
"$gridtest" cases generate --seed 1 --filter 'clamp*' -o cases >/dev/null
tar --create --xz --sort=name --owner=0 --group=0 --numeric-owner --mtime=@0 \
  --file "$release/stored.tar.xz" .
