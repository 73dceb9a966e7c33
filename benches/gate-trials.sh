#!/usr/bin/env bash
# Tries the gate of `mirplug bench` beside two busy loops, on a plugin with a planted slowdown and on an unchanged one.
#
#   cargo build --release && benches/gate-trials.sh [TRIALS]
#
# It fails unless, with `--vs` and with `--baseline`:
# - `--count --fail-above 1` catches a planted 2% every time, with no false alarm, and counts repeat within 0.2%;
# - the timed `--fail-above 5 --strict` never passes a planted 10%, and never calls the unchanged plugin slower.
#
# The baselines are saved before the loops start. MIRPLUG names the binary, TIMED the flags that limit a timed trial,
# and MODES the gates to try.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
trials=${1:-20}
mirplug=$(realpath "${MIRPLUG:-$root/target/release/mirplug}")
modes=${MODES:-counted timed}
declare -A flags=([counted]="--count --time 0.01" [timed]="${TIMED:---time 0.5 --max-time 2}")
declare -A gate=([counted]="--fail-above 1" [timed]="--fail-above 5 --strict")
declare -A planted=([counted]=plus2 [timed]=plus10)

work=$(mktemp -d)
loops=()
trap 'kill "${loops[@]}" 2>/dev/null || true; rm -r "$work"' EXIT
cd "$work"

for build in old:200 same:200 plus2:204 plus10:220; do
    cc -O2 -shared -fPIC -I"$root/core/abi/include" -DROUNDS="${build#*:}" "$root/fixtures/plugins/effort.c" -o "${build%:*}.so"
done

bench() {
    "$mirplug" bench --json -p effort "$root/fixtures/kernels/gfx1100.mir" "$@"
}

# Prints what one run of the gate decided.
outcome() {
    local status=0
    bench "$@" >results.json 2>said || status=$?
    if [ $status = 0 ] && [ ! -s said ]; then
        echo within
    elif [ $status = 1 ] && grep -v inconclusive said | grep -q '^error: .* is allowed$'; then
        echo slower
    elif [ $status = 1 ] && grep -q inconclusive said; then
        echo inconclusive
    else
        cat said >&2
        return 1
    fi
}

for mode in $modes; do
    bench -l ./old.so ${flags[$mode]} --save-baseline "$mode.json" >/dev/null
done
for _ in 1 2; do
    while :; do :; done &
    loops+=($!)
done

failed=0
printf '%-8s %-11s %-7s %7s %7s %13s\n' gate against build within slower inconclusive
for mode in $modes; do
    for rival in "--vs ./old.so" "--baseline $mode.json"; do
        for build in same "${planted[$mode]}"; do
            declare -A seen=([within]=0 [slower]=0 [inconclusive]=0)
            for _ in $(seq "$trials"); do
                result=$(outcome -l "./$build.so" ${flags[$mode]} ${gate[$mode]} $rival)
                seen[$result]=$((seen[$result] + 1))
                if [ "$mode $build" = "counted same" ]; then
                    awk -F'[":, ]+' '$2 == "name" { phase = $3 } $2 == "executed" && $3 + 0 { print phase, $3 }' results.json >>counts
                fi
            done
            printf '%-8s %-11s %-7s %7d %7d %13d\n' "$mode" "${rival% *}" "$build" "${seen[within]}" "${seen[slower]}" "${seen[inconclusive]}"
            case "$mode $build" in
                "counted same") wrong=$((trials - seen[within])) ;;
                "counted plus2") wrong=$((trials - seen[slower])) ;;
                "timed same") wrong=${seen[slower]} ;;
                "timed plus10") wrong=${seen[within]} ;;
            esac
            [ "$wrong" = 0 ] || failed=1
        done
    done
done

if [ -e counts ]; then
    awk '!($1 in low) || $2 < low[$1] { low[$1] = $2 }
         $2 > high[$1] { high[$1] = $2 }
         END {
             for (phase in low) {
                 spread = 100 * (high[phase] / low[phase] - 1)
                 printf "the counts of %s repeat within %.4f%%\n", phase, spread
                 if (spread > 0.2) status = 1
             }
             exit status
         }' counts || failed=1
fi
exit $failed
