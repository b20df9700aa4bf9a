# shellcheck shell=bash
# What a count on every instruction adds to a small interpreter, with gcc and with clang: the mean
# over two programs and four layouts of the code. CC and FASTEST are as for update.sh.
. "$(dirname "$0")/lib.sh"

# percent_added NAME FILE
percent_added() {
    awk -v name="$1" '$1 == "bare" { a = $2; b = $3 }
        $1 == name { print 50 * ($2 / a + $3 / b) - 100 }' "$2"
}

for compiler in ${CC:-gcc clang}; do
    have "$compiler" "$compiler" || continue
    sources=("${include[@]}" -DTURNS=1000 "$top"/tests/bench/{contest,interpreter}.c "${link_shared[@]}")
    "$compiler" -o contest "${sources[@]}"
    "$compiler" -o contest-by-cpu -DCTR_NO_THREAD_LOCAL "${sources[@]}"
    contest 1 bare plain ours >usual
    contest-by-cpu 1 bare ours >by-cpu
    CTR_THREAD_STRIPES=0 contest 1 bare ours >no-stripe
    figure "$compiler: a plain add adds" "$(percent_added plain usual)" %
    figure "$compiler: CTR_INC adds" "$(percent_added ours usual)" %
    figure "$compiler: compiled to use only the CPU's cell" "$(percent_added ours by-cpu)" %
    figure "$compiler: in a thread that has no stripe" "$(percent_added ours no-stripe)" %
done
