# shellcheck shell=bash
# Block counts: zlib's example enough.c, whose blocks are short, built with -O2 for
# libcounter-blocks, against the plain build under cachegrind. CPU time of the whole program, the
# median of 3 rounds. cachegrind also runs without simulating caches, its default from version 3.21.
. "$(dirname "$0")/lib.sh"

source=/usr/share/doc/zlib1g-dev/examples/enough.c
arguments=(130 9 15)

if [ ! -e "$source" ]; then
    skipped "$source is missing (package zlib1g-dev)"
    exit
elif [ ! -e "$build/libcounter-blocks.pc" ]; then
    skipped 'libcounter-blocks was not built'
    exit
fi
have valgrind valgrind || exit 0

read -ra hooks < <(sed -n 's/^Cflags: //p' "$build/libcounter-blocks.pc")
cc -O2 -o plain "$source"
cc -O2 -o counted "$source" "${hooks[@]}" -L"$build/.libs" "-Wl,-rpath,$build/.libs" -lcounter-blocks
cachegrind=(valgrind --tool=cachegrind --log-file=log --cachegrind-out-file=out)

ctr-run --save blocks.json -- ./counted "${arguments[@]}" >/dev/null
blocks=$(ctr-get -f blocks.json calls.blocks)
race 3 ./plain "${arguments[@]}" ::: ./counted "${arguments[@]}" \
    ::: "${cachegrind[@]}" --cache-sim=yes ./plain "${arguments[@]}" \
    ::: "${cachegrind[@]}" --cache-sim=no ./plain "${arguments[@]}"

figure 'blocks in enough.c' "$blocks / 1e6" million
figure 'libcounter-blocks / plain' "${cpu[1]} / ${cpu[0]}" x
figure 'libcounter-blocks, added to each block' "(${cpu[1]} - ${cpu[0]}) * 1e6 / $blocks" ns
target 'cachegrind / libcounter-blocks' "${cpu[2]} / ${cpu[1]}" '>=' 5
figure 'the same, with no cache simulated' "${cpu[3]} / ${cpu[1]}" x
