#!/bin/sh
# Usage: sh race.sh SEEDS ROUNDS MOST_RUNS TARGET...
# Prints how many runs each target takes to find the toy loader's fault, for several seeds.
# Fails if the first target ever misses it.
set -eu

seeds=$1 rounds=$2 most=$3
shift 3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for target; do
    line="${target##*/}, runs to the overflow:"
    for seed in $(seq "$rounds"); do
        mkdir "$work/corpus"
        "$target" -seed="$seed" -runs="$most" -print_final_stats=1 -artifact_prefix="$work/" \
            "$work/corpus" "$seeds" >"$work/log" 2>&1 || true
        rm -r "$work/corpus"
        if grep -q heap-buffer-overflow "$work/log"; then
            line="$line $(sed -n 's/^stat::number_of_executed_units: *//p' "$work/log")"
        else
            line="$line >$most"
            [ "$target" != "$1" ] || { echo "$line"; tail "$work/log"; exit 1; }
        fi
    done
    echo "$line"
done
