# shellcheck shell=bash
# Call counts: zlib's example enough.c, which makes many short recursive calls, built with -O2 as it
# is, for libcounter-calls, and for gprof. CPU time of the whole program, the median of 9 rounds.
. "$(dirname "$0")/lib.sh"

source=/usr/share/doc/zlib1g-dev/examples/enough.c
arguments=(150 9 15)

if [ ! -e "$source" ]; then
    skipped "$source is missing (package zlib1g-dev)"
    exit
elif [ ! -e "$build/libcounter-calls.pc" ]; then
    skipped 'libcounter-calls was not built'
    exit
fi

read -ra hooks < <(sed -n 's/^Cflags: //p' "$build/libcounter-calls.pc")
library=(-L"$build/.libs" "-Wl,-rpath,$build/.libs" -lcounter-calls)
cc -O2 -o plain "$source"
cc -O2 -o counted "$source" "${hooks[@]}" "${library[@]}"
cc -O2 -o portable "$source" -finstrument-functions "${library[@]}"
cc -O2 -o profiled "$source" -pg

ctr-run --save calls.json -- ./counted "${arguments[@]}" >/dev/null
calls=$(ctr-get -f calls.json calls.entries)
race 9 ./plain "${arguments[@]}" ::: ./counted "${arguments[@]}" \
    ::: ./profiled "${arguments[@]}" ::: ./portable "${arguments[@]}"

figure 'calls in enough.c' "$calls / 1e6" million
target 'libcounter-calls / plain' "${cpu[1]} / ${cpu[0]}" '<=' 1.3
figure 'gprof / plain' "${cpu[2]} / ${cpu[0]}" x
figure '-finstrument-functions hooks / plain' "${cpu[3]} / ${cpu[0]}" x
figure 'libcounter-calls, added to each call' "(${cpu[1]} - ${cpu[0]}) * 1e6 / $calls" ns
target 'libcounter-calls / gprof' "${cpu[1]} / ${cpu[2]}" '<=' 1
