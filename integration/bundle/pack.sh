#!/bin/sh
# Gathers BUILD/gridtest-bundle and its tarball from a build whose device tests are up to date.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
cd "$1"
bundle=gridtest-bundle
rm -rf $bundle
mkdir -p $bundle/bin $bundle/lib/gridtest/cudart

for program in bin/gridtest bin/gridtest-coverage bin/amdhsa-loader bin/nvptx-loader \
  bin/bare-launch lib/gridtest/lib*.so lib/gridtest/cudart/*; do
  llvm-strip-22 -o "$bundle/$program" "$program"
done
[ ! -d lib/gridtest/pugixml ] || cp -r --parents lib/gridtest/pugixml $bundle
while IFS= read -r case; do
  arch=$(basename "$(dirname "$case")")
  cp --parents "$case" "images/$arch/$(sed -n 's/^image //p' "$case")" $bundle
done <cases/list
cp -r --parents cases/list cases/data lib/gridtest/kernels $bundle
for arch in "$bundle"/images/*; do
  [ ! -e "images/${arch##*/}/questions" ] || cp "images/${arch##*/}/bench-one" "images/${arch##*/}/questions" "$arch"
done
if [ -e programs/answers ]; then
  cp -rL --parents programs/lib $bundle
  for program in answers libraries matrices driver; do
    llvm-strip-22 -o $bundle/programs/$program programs/$program
  done
fi
cp "$here/run" "$here/run_program" "$here/questions" "$here/bench" "$here/../run_case.sh" "$here/../../LICENSE" $bundle
echo "Gridtest bundle, format 1, of $(git -C "$here" describe --always --dirty 2>/dev/null ||
  echo "an unknown commit")" >$bundle/VERSION

tar -czf $bundle.tar.gz $bundle
echo "$1/$bundle.tar.gz: $(wc -l <cases/list) tests, $(du -m $bundle.tar.gz | cut -f1) MB." \
  "Unpack it on a GPU machine and run $bundle/run."
