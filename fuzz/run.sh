#!/bin/sh
# Usage: sh fuzz/run.sh FOLDER SECONDS TARGET
# Runs one libFuzzer target that `make fuzzers` has built in FOLDER. Its corpus grows there.
set -eu

folder=$1 seconds=$2 target=$3
log=$folder/$target.log
mkdir -p "$folder/corpus/$target" "$folder/findings"
if UBSAN_OPTIONS=print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1 "$folder/${target}_fuzzer" \
    -max_total_time="$seconds" -timeout=20 -max_len=16384 -print_final_stats=1 \
    -entropic_scale_per_exec_time=1 \
    -artifact_prefix="$folder/findings/$target-" \
    "$folder/corpus/$target" "$folder/seeds/$target" >"$log" 2>&1; then
    printf 'ok    %-12s %9d runs\n' "$target" "$(sed -n 's/^stat::number_of_executed_units://p' "$log")"
else
    echo "FAIL  $target; the whole log is $log"
    grep -v '^#[0-9]' "$log" | tail -n 60
    exit 1
fi
