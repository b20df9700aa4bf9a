# shellcheck shell=bash
# Allocation counts: a loop that allocates a small block and frees it, under ctr-run with and without
# --allocations, and under heaptrack. CPU time of all the processes, the median of 5 rounds (3 with
# heaptrack, which only records, its fastest). For strdup and new the stack has to be unwound, to
# find the function that asked.
. "$(dirname "$0")/lib.sh"

if [ ! -e "$build/.libs/libcounter-heap.so" ]; then
    skipped 'libcounter-heap was not built'
    exit
fi
have c++ g++ || exit 0
c++ -O2 -o mallocs "$top/tests/bench/mallocs.cc"

plain=(ctr-run --save plain.json --)
counted=(ctr-run --allocations --save counted.json --)

declare -A added
for way in malloc strdup new; do
    race 5 "${plain[@]}" mallocs "$way" 5000000 ::: "${counted[@]}" mallocs "$way" 5000000
    [ "$(ctr-get -f counted.json 'heap.allocations{function="main"}')" = 5000000 ]
    added[$way]="(${cpu[1]} - ${cpu[0]}) / 5"
done
target '--allocations, added to each malloc' "${added[malloc]}" '<=' 30 ns
figure 'to each strdup' "${added[strdup]}" ns
figure 'to each new[]' "${added[new]}" ns

race 21 "${plain[@]}" mallocs malloc 1 ::: "${counted[@]}" mallocs malloc 1
figure 'to the start of a program' "${cpu[1]} - ${cpu[0]}" ms

have heaptrack heaptrack || exit 0
race 3 "${counted[@]}" mallocs malloc 2000000 \
    ::: sh -c 'exec heaptrack --raw -o profile mallocs malloc 2000000 2>&1'
target 'heaptrack / --allocations' "${cpu[1]} / ${cpu[0]}" '>=' 5
