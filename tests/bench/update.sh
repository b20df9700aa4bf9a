# shellcheck shell=bash
# What an increment, an observation and a span cost beside their peers, with gcc and with clang.
# CC names another compiler, or just one; THREADS=1 leaves out the contest on every CPU; FASTEST=1
# takes the fastest round on one thread, not the median. PKG_CONFIG_PATH leads to unusual peers.
. "$(dirname "$0")/lib.sh"

here=$top/tests/bench
compilers=${CC:-gcc clang}
threads=${THREADS:-$(nproc)}
export PCP_TMP_DIR=$shared
mkdir "$PCP_TMP_DIR/mmv"
declare -A tight called

# object COMPILER SOURCE [FLAG...]: compiles in the background. After a failure the link fails.
object() {
    objects+=("$scratch/${#objects[@]}.o")
    rm -f "${objects[-1]}"
    "$1" "${include[@]}" -fno-unroll-loops -c -o "${objects[-1]}" "$here/$2" "${@:3}" &
}

# packaged_peer COMPILER SOURCE MODULE PACKAGE [FLAG...]: builds a peer that pkg-config knows.
packaged_peer() {
    local flags
    if ! pkg-config --exists "$3"; then
        skipped "$3 is missing (package $4)"
        return
    fi
    read -ra flags <<<"$(pkg-config --cflags "$3")"
    object "$1" "$2" "${flags[@]}" "${@:5}"
    read -ra flags <<<"$(pkg-config --libs "$3")"
    # A directory that the linker must be told of is new to the loader too.
    libraries+=("${flags[@]}" "${flags[@]/#-L/-Wl,-rpath,}")
}

# Builds the contest with one compiler and every peer that is installed.
prepare() {
    local objects=() libraries=()
    object "$1" contest.c
    object "$1" contest-bare.c
    object "$1" contest-ours.c
    packaged_peer "$1" contest-dazzle.c libdazzle-1.0 libdazzle-1.0-dev
    if [ "$(uname -m)" = x86_64 ] && pkg-config --exists libdazzle-1.0; then
        packaged_peer "$1" contest-dazzle.c libdazzle-1.0 libdazzle-1.0-dev -DDZL_HAVE_RDTSCP
    fi
    packaged_peer "$1" contest-prometheus.cc prometheus-cpp-core prometheus-cpp-dev
    packaged_peer "$1" contest-tbb.cc tbb libtbb-dev -std=c++17
    packaged_peer "$1" contest-hdr.c hdr_histogram "hdrhistogram-c, of conda-forge"
    packaged_peer "$1" contest-folly.cc libfolly "folly, of conda-forge" -std=c++20 -DNDEBUG \
        -DGLOG_USE_GLOG_EXPORT
    ! pkg-config --exists libfolly || libraries+=(-lglog -lfmt)
    if printf '#include <pcp/%s.h>\n' pmapi mmv_stats | "$1" -E - &>/dev/null; then
        object "$1" contest-mmv.c
        libraries+=(-lpcp_mmv)
    else
        skipped "PCP MMV is missing (packages libpcp-mmv1-dev, libpcp3-dev)"
    fi
    [[ ${libraries[*]} != *-l@(prometheus|tbb|folly)* ]] || libraries+=(-lstdc++)
    wait
    "$1" -pthread -o contest "${objects[@]}" "${libraries[@]}" "${link_shared[@]}"

    # The same increments, compiled to use only CPUs' stripes, beside the usual ones.
    sed 's/"libcounter/"by-cpu/; s/"Bench"/"By CPU"/; /two-clock-reads/d' "$here/contest-ours.c" |
        "$1" "${include[@]}" -I"$here" -fno-unroll-loops -DCTR_NO_THREAD_LOCAL -c -o by-cpu.o -xc -
    "$1" -pthread -o contest-of-paths "${objects[@]:0:3}" by-cpu.o "${link_shared[@]}"

    "$1" "${include[@]}" -fno-unroll-loops -fPIC -shared -o libcontest.so \
        "$here"/contest-{bare,ours}.c "${link_shared[@]}"
    "$1" -pthread -o contest-in-library "${objects[0]}" -Wl,--no-as-needed "$scratch/libcontest.so"
}

# read_costs FILE: leaves a contest's costs in the arrays tight and called.
read_costs() {
    local name in_loop in_call
    tight=() called=()
    while read -r name in_loop in_call _; do
        tight[$name]=$in_loop called[$name]=$in_call
    done <"$1"
}

# Prints the table, and leaves the costs on one thread in the file "one".
compete() {
    local names=(libcounter plain-add thread-local-add atomic-add folly onetbb pcp-mmv
        prometheus-cpp libdazzle libdazzle-rdtscp libcounter-four plain-four libcounter-observe
        hdr-observe prometheus-observe libcounter-span two-clock-reads)
    contest 1 "${names[@]}" >one
    if ((threads > 1)); then env -u FASTEST contest "$threads" "${names[@]}"; else cat one; fi >all
    printf '%-22s %16s %25s\n' "$1, ns each" "1 thread" "$threads at once"
    printf '%-22s %7s %8s %8s %8s %7s\n' "" loop call loop call lost
    paste one all | awk '{ printf "%-22s %7.2f %8.2f %8.2f %8.2f %6s%%\n", $1, $2, $3, $6, $7, $8 }'
}

# faster COMPILER PEER OURS BOUND
faster() {
    [ -z "${tight[$2]-}" ] || target "$1: $2 / ours, in a loop" "${tight[$2]} / ${tight[$3]}" '>=' "$4"
}

# judge_floors WHERE: against the least that each job can cost.
judge_floors() {
    target "$1: ours / plain-add, behind a call" \
        "${called[libcounter]} / ${called[plain-add]}" '<=' 1.1
    target "$1: four / plain-four, behind a call" \
        "${called[libcounter-four]} / ${called[plain-four]}" '<=' 2
    target "$1: ours / plain-add, in a loop" "${tight[libcounter]} / ${tight[plain-add]}" '<=' 1.5
    target "$1: span / two-clock-reads, in a loop" \
        "${tight[libcounter-span]} / ${tight[two-clock-reads]}" '<=' 1.35
}

# What an increment costs when something that the usual one has is lacking.
judge_paths() {
    CTR_THREAD_STRIPES=0 contest-of-paths 1 libcounter by-cpu >paths
    read_costs paths
    target "$1: no stripe / by-cpu, behind a call" "${called[libcounter]} / ${called[by-cpu]}" '<=' 1.3
    target "$1: no stripe / by-cpu, in a loop" "${tight[libcounter]} / ${tight[by-cpu]}" '<=' 1.3
    GLIBC_TUNABLES=glibc.pthread.rseq=0 contest-of-paths 1 libcounter plain-add >paths
    read_costs paths
    target "$1, no rseq: ours / plain-add, behind a call" \
        "${called[libcounter]} / ${called[plain-add]}" '<=' 1.1
}

judge_peers() {
    local peer
    target "$1: ours / thread-local-add, behind a call" \
        "${called[libcounter]} / ${called[thread-local-add]}" '<=' 1.25
    for peer in folly onetbb; do
        faster "$1" $peer libcounter 1
        [ -z "${called[$peer]-}" ] ||
            target "$1: $peer / ours, behind a call" "${called[$peer]} / ${called[libcounter]}" '>=' 1
    done
    faster "$1" atomic-add libcounter 2
    faster "$1" pcp-mmv libcounter 3
    faster "$1" prometheus-cpp libcounter 5
    faster "$1" libdazzle-rdtscp libcounter 15
    faster "$1" hdr-observe libcounter-observe 1
    faster "$1" prometheus-observe libcounter-observe 4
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
    read_costs one
    judge_floors "$compiler"
    judge_peers "$compiler"
    contest-in-library 1 libcounter{,-four,-span} plain-{add,four} two-clock-reads >in-library
    read_costs in-library
    judge_floors "$compiler, .so"
    judge_paths "$compiler"
    measure_size "$compiler"
    echo
done

if have musl-gcc musl-tools; then
    "$top/scripts/amalgamate" whole
    musl-gcc -O2 -D_GNU_SOURCE -fno-unroll-loops -static -Iwhole -o contest whole/libcounter.c \
        "$here"/contest{,-bare,-ours}.c
    contest 1 libcounter plain-add >one
    read_costs one
    target "musl: ours / plain-add, behind a call" "${called[libcounter]} / ${called[plain-add]}" '<=' 1.1
fi
