#!/usr/bin/env bash
# Usage: bash run.sh PREFIX GROUP...
# Runs the test_ functions of each GROUP.sh on the Lockstep in PREFIX, each in an empty folder.
set -u

prefix=$1
shift
for group in pages "$@"; do
    source "$(dirname "$0")/$group.sh"
done

libdir=$(dirname "$(find "$prefix" -name liblockstep.a)")
docs=$prefix/share/doc/lockstep/docs
export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$libdir/pkgconfig LD_LIBRARY_PATH=$libdir
export CMAKE_PREFIX_PATH=$prefix
unset MAKEFLAGS MAKELEVEL
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The docs say cc, and mean a compiler that is new enough.
cc() { command $CC "$@"; }

passed=0 failed=0
for name in $(compgen -A function test_); do
    mkdir "$work/$name"
    (
        set -ex -o pipefail
        cd "$work/$name"
        $name
    ) >"$work/log" 2>&1 </dev/null
    if [ $? = 0 ]; then
        echo "ok    ${name#test_}"
        passed=$((passed + 1))
    else
        echo "FAIL  ${name#test_}"
        tail -n 40 "$work/log" | sed 's/^/      /'
        failed=$((failed + 1))
    fi
done
echo "$passed passed, $failed failed"
[ $failed = 0 ] && [ $passed -gt 0 ]
