# shellcheck shell=bash
# What an increment, an observation and a span cost beside their peers, with gcc and with clang.
# CC names another compiler, or just one; THREADS=1 leaves out the contest on every CPU.
. "$(dirname "$0")/lib.sh"

here=$top/tests/bench
compilers=${CC:-gcc clang}
threads=${THREADS:-$(nproc)}
export PCP_TMP_DIR=$shared
mkdir "$PCP_TMP_DIR/mmv"
declare -A tight called

# object COMPILER SOURCE [FLAG...]
object() {
    objects+=("$scratch/${#objects[@]}.o")
    "$1" "${include[@]}" -fno-unroll-loops -c -o "${objects[-1]}" "$here/$2" "${@:3}"
}

# Builds the contest with one compiler and every peer that is installed.
prepare() {
    local objects=() libraries=() flags
    object "$1" contest.c
    object "$1" contest-bare.c
    object "$1" contest-ours.c
    if read -ra flags < <(pkg-config --cflags libdazzle-1.0 2>/dev/null); then
        object "$1" contest-dazzle.c "${flags[@]}"
        [ "$(uname -m)" != x86_64 ] || object "$1" contest-dazzle.c "${flags[@]}" -DDZL_HAVE_RDTSCP
        libraries+=(-ldazzle-1.0)
    else
        skipped "libdazzle is missing (package libdazzle-1.0-dev)"
    fi
    if printf '#include <pcp/%s.h>\n' pmapi mmv_stats | "$1" -E - &>/dev/null; then
        object "$1" contest-mmv.c
        libraries+=(-lpcp_mmv)
    else
        skipped "PCP MMV is missing (packages libpcp-mmv1-dev, libpcp3-dev)"
    fi
    if pkg-config --exists prometheus-cpp-core; then
        object "$1" contest-prometheus.cc
        libraries+=(-lprometheus-cpp-core -lstdc++)
    else
        skipped "prometheus-cpp is missing (package prometheus-cpp-dev)"
    fi
    "$1" -pthread -o contest "${objects[@]}" "${libraries[@]}" "${link_shared[@]}"
}

# Prints the table, and leaves the costs on one thread in the arrays tight and called.
compete() {
    local names=(libcounter plain-add atomic-add pcp-mmv prometheus-cpp libdazzle libdazzle-rdtscp
        libcounter-observe prometheus-observe libcounter-span two-clock-reads)
    local name in_loop in_call
    contest 1 "${names[@]}" >one
    if ((threads > 1)); then contest "$threads" "${names[@]}"; else cat one; fi >all
    printf '%-22s %16s %25s\n' "$1, ns each" "1 thread" "$threads at once"
    printf '%-22s %7s %8s %8s %8s %7s\n' "" loop call loop call lost
    paste one all | awk '{ printf "%-22s %7.2f %8.2f %8.2f %8.2f %6s%%\n", $1, $2, $3, $6, $7, $8 }'
    tight=() called=()
    while read -r name in_loop in_call _; do
        tight[$name]=$in_loop called[$name]=$in_call
    done <one
}

# faster COMPILER PEER OURS BOUND
faster() {
    [ -z "${tight[$2]-}" ] || target "$1: $2 / ours, in a loop" "${tight[$2]} / ${tight[$3]}" '>=' "$4"
}

judge() {
    target "$1: ours / plain-add, behind a call" \
        "${called[libcounter]} / ${called[plain-add]}" '<=' 1.25
    target "$1: ours / plain-add, in a loop" "${tight[libcounter]} / ${tight[plain-add]}" '<=' 2
    faster "$1" atomic-add libcounter 2
    faster "$1" pcp-mmv libcounter 3
    faster "$1" prometheus-cpp libcounter 5
    faster "$1" libdazzle-rdtscp libcounter 15
    faster "$1" prometheus-observe libcounter-observe 4
    target "$1: span / two-clock-reads, in a loop" \
        "${tight[libcounter-span]} / ${tight[two-clock-reads]}" '<=' 1.5
    target "$1: our counts lost" "$(awk '/^libcounter/ { n += $4 } END { print n }' one all)" '==' 0 %
}

# What one more increment adds to a function: up to its return, and in all with its slow path and
# its descriptor for the kernel.
measure_size() {
    local body sizes=()
    for body in 'CTR_INC(a); other();' 'CTR_INC(a); other(); CTR_INC(b);'; do
        "$1" "${include[@]}" -fno-asynchronous-unwind-tables -c -o size.o -xc - <<END
#include <libcounter.h>
CTR_DEFINE_COUNTER(a, "a", "a", "");
CTR_DEFINE_COUNTER(b, "b", "b", "");
void other(void);
int count(void) { $body other(); return 0; }
END
        sizes+=("$(objdump --disassemble=count size.o |
            awk '$0 ~ /\tret/ { sub(":", "", $1); print "0x" $1; exit }')")
        sizes+=("$(size size.o | awk 'END { print $4 }')")
    done
    figure "$1: CTR_INC, its fast path" $((sizes[2] - sizes[0])) bytes
    figure "$1: CTR_INC, with slow path and descriptor" $((sizes[3] - sizes[1])) bytes
}

for compiler in $compilers; do
    have "$compiler" "$compiler" || continue
    prepare "$compiler"
    compete "$compiler"
    judge "$compiler"
    measure_size "$compiler"
    echo
done
