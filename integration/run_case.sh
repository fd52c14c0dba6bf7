#!/bin/sh
# Runs one device test, ROOT/cases/ARCH/NAME.case, and compares what happens with what it expects.
# ROOT is a build folder or a bundle. Exits 0, 1, or 77 for a test that does not apply.
# With --once after it, there is no second run under the checkers.
# A case calls the functions below, and the variables that they set reach `eval`.
# shellcheck disable=SC2317
set -u

folder=$(cd "$(dirname "$1")" && pwd) || exit 1
root=$folder/../..
arch=${folder##*/}
name=$(basename "$1" .case)
work=$(mktemp -d) || exit 1
trap 'rm -rf "$work"' EXIT
: "${GRIDTEST_DEVICE:=sim}"
export GRIDTEST_DEVICE

quote() { printf " '%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"; }
status=0 flags='' arguments='' variables='' input=/dev/null expected='' order=cat
: >"$work/match"
: >"$work/no_match"

format() { [ "$1" = 1 ] || { echo "$name: case format $1 is not known" && exit 1; }; }
image() { image=$root/images/$arch/$1; }
simulator_only() { [ "$GRIDTEST_DEVICE" = sim ] || exit 77; }
any_order() { order="sort"; }
stdin() { input=$root/cases/data/$name.in; }
stdout() { expected=$root/cases/data/$name.out; }
add_status() { status=$1; }
add_loader_args() { flags=$flags$(quote "$1"); }
add_args() { arguments=$arguments$(quote "$1"); }
add_env() { variables=$variables$(quote "$1"); }
add_match() { printf '%s\n' "$1" >>"$work/match"; }
add_no_match() { printf '%s\n' "$1" >>"$work/no_match"; }
# shellcheck source=/dev/null
. "$folder/$name.case"

case $arch in
sm_*) loader=nvptx-loader ;;
*) loader=amdhsa-loader ;;
esac
command="env$variables$(quote "$root/bin/$loader")$flags$(quote "$image")$arguments"
mkdir "$work/run"
(cd "$work/run" && eval "$command") <"$input" >"$work/out" 2>"$work/err"
actual=$?

result=0
complain() { printf '%s\n' "$1" && result=1; }
[ "$actual" = "$status" ] || complain "exit status $actual, expected $status"
if [ -n "$expected" ]; then
  LC_ALL=C $order "$expected" >"$work/expected" || result=1
  LC_ALL=C $order "$work/out" | diff -a "$work/expected" - >"$work/diff" ||
    complain "stdout (>) is not as expected (<):
$(head -n 40 "$work/diff")"
fi
while IFS= read -r pattern; do
  grep -aqE -e "$pattern" "$work/out" "$work/err" || complain "no line matches: $pattern"
done <"$work/match"
while IFS= read -r pattern; do
  grep -aqE -e "$pattern" "$work/out" "$work/err"
  [ $? = 1 ] || complain "a line matches: $pattern"
done <"$work/no_match"

if [ $result != 0 ]; then
  printf '%s\n' "command: $command" "--- the end of stdout"
  tail -n 60 "$work/out"
  echo "--- the end of stderr"
  tail -n 60 "$work/err"
elif [ "$GRIDTEST_DEVICE" = sim ] && [ -z "${GRIDTEST_CHECK-}" ] && [ "${2-}" != --once ]; then
  # The checkers turn the simulator's fast paths off, so a test needs both runs.
  GRIDTEST_CHECK=all sh "$0" "$1" || complain "That was under --check all."
fi
exit $result
