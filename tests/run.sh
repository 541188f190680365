#!/bin/sh
# Usage: sh tests/run.sh JOBS PROGRAM...
# Runs cmocka programs, JOBS at a time. Shows the output of those that fail, and counts the tests.
# EMULATOR, if set, is the command that runs each.
set -eu

jobs=$1
shift
limit_s=900
printf '%s\n' "$@" | CMOCKA_MESSAGE_OUTPUT=STDOUT xargs -P "$jobs" -I{} \
    sh -c 'timeout --foreground "$1" ${EMULATOR:-} "$2" >"$2.log" 2>&1; echo $? >"$2.status"' sh $limit_s {}

# How many tests have this tag, leaving out the summaries that repeat it.
count() {
    sed '/test(s) run\./,/\[=*\] .*Running/d' "$program.log" | grep -c "\[ *$1 *\] " || true
}

passed=0
failed=0
skipped=0
for program; do
    status=$(cat "$program.status")
    good=$(count OK)
    left_out=$(count SKIPPED)
    bad=$(($(count RUN) - good - left_out))
    # A leak, a race or an empty program fails without any one test having failed.
    if [ $bad -eq 0 ] && { [ "$status" -ne 0 ] || [ "$good" -eq 0 ]; }; then
        bad=1
    fi
    if [ $bad -eq 0 ]; then
        printf 'ok    %-28s %4d\n' "${program##*/}" "$good"
    else
        [ "$status" -ne 124 ] || status="124, after $limit_s s"
        echo "FAIL  $program (exit status $status)"
        sed 's/^/      /' "$program.log"
    fi
    passed=$((passed + good))
    failed=$((failed + bad))
    skipped=$((skipped + left_out))
done

echo "$passed passed, $failed failed$([ $skipped -eq 0 ] || echo ", $skipped skipped")"
[ $failed -eq 0 ] && [ $passed -gt 0 ]
