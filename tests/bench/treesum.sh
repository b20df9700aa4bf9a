# shellcheck shell=bash
# What counting adds to a real program: the demo's, whose inner loop counts each line that it hashes.
. "$(dirname "$0")/lib.sh"

tree=/usr/include
[ ! -d $tree/linux ] || tree=$tree/linux

# The hash loop's place in a cache line can matter more than the counting, so both builds pin it.
for compiler in gcc clang; do
    have $compiler $compiler || continue
    command=("$compiler" "${include[@]}" -falign-loops=64 "$top/tests/programs/treesum.c")
    "${command[@]}" -o counting "${link_shared[@]}"
    "${command[@]}" -o silent -DCTR_DISABLE
    race 31 counting -j 1 -n 5 $tree ::: silent -j 1 -n 5 $tree
    figure "$compiler: treesum with CTR_DISABLE" "${cpu[1]}" ms
    figure "$compiler: counting adds" "100 * (${cpu[0]} / ${cpu[1]} - 1)" %
done

CTR_KEEP=1 counting -n 5 $tree >/dev/null
figure "increments in that time" "$(ctr-get -f "$CTR_DIR" tree.lines)"
