# <libcounter.h> as programs compile it, and the library as they link and load it.

load helpers

setup() {
    common_setup
    include=(-O2 -Wall -Wextra -Wshadow -Wconversion -Wundef -pedantic -Werror -I"$SOURCE/libcounter/include")
    shared=(-L"$CTR_BUILD/.libs" "-Wl,-rpath,$CTR_BUILD/.libs" -lcounter)
    compilers=("$CC -xc" "$CXX -xc++")
    ! command -v clang >/dev/null || compilers+=("clang -xc" "clang++ -xc++")
}

# program STATEMENTS: a source file with a series of each kind.
program() {
    cat <<END
#include <libcounter.h>
CTR_DEFINE_COUNTER(counter, "Test", "Counter", "");
CTR_DEFINE_GAUGE(gauge, "Test", "Gauge", "");
CTR_DEFINE_HISTOGRAM(histogram, "Test", "Histogram", "");
CTR_DEFINE_TIMER(timer, "Test", "Timer", "");
${newer_kinds-}
#ifdef __cplusplus
extern "C"
#endif
void step(void) { $1; }
END
}

@test "an increment has no call and no atomic instruction, in a PIE or a library, from C or C++" {
    case $(uname -m) in
    x86_64) add='addq +[$]0x1,' banned='call|jmp|lock|xchg|fence' ;;
    aarch64) add='add.x17, x17, #0x1' banned='\sblr?\s|ld.?xr|ldadd|stadd|cas|dmb' ;;
    *) skip "there is no rseq update for this machine" ;;
    esac
    needs_shared_library
    { program 'CTR_INC(counter)' && echo 'int main(void) { return 0; }'; } >source
    for compiler in "${compilers[@]}"; do
        for output in "-fPIE -pie" "-fPIC -shared"; do
            # shellcheck disable=SC2086
            $compiler "${include[@]}" $output -o built source "${shared[@]}"
            objdump --no-show-raw-insn --disassemble=step built | sed -n '/<step>:/,/\sret/p' >path
            grep -qE "$add" path
            run -1 grep -E "$banned" path
        done
    done
}

@test "an increment has one store, and a file that does not count gets no thread-local variable" {
    [ "$(uname -m)" = x86_64 ] || skip "only the x86-64 update is written for that"
    for compiler in "${compilers[@]}"; do
        for output in -fPIE -fPIC; do
            program 'CTR_INC(counter)' | $compiler "${include[@]}" $output -c -o built.o -
            objdump --no-show-raw-insn --disassemble=step built.o | sed -n '/<step>:/,/\sret/p' >path
            prints 1 eval "grep -v nop path | grep -cE '[)]( +#.*)?$'"
        done
        program '' | $compiler "${include[@]}" -c -o built.o -
        run -1 eval 'nm built.o | grep _thread'
    done
}

@test "with CTR_NO_THREAD_LOCAL, code that was compiled for an executable can go in a plug-in" {
    needs_shared_library
    program 'CTR_INC(counter)' >plugin.c
    $CC "${include[@]}" -DCTR_NO_THREAD_LOCAL -fPIE -c plugin.c
    $CC -shared -o plugin.so plugin.o "${shared[@]}"
    build_loader -DCTR_DISABLE
    CTR_KEEP=1 ./loader ./plugin.so
    prints 100 ctr-get -a test.counter
}

@test "the wrong operation for a kind, or number of labels, does not compile, even when disabled" {
    newer_kinds='CTR_DEFINE_VALUE(value, "Test", "Value", "");
        CTR_DEFINE_COUNTER_FAMILY(family, "Test", "Family", "", "a", "b");'
    for compiler in "${compilers[@]:0:2}"; do
        for flag in -UCTR_DISABLE -DCTR_DISABLE; do
            compile="$compiler $flag -I$SOURCE/libcounter/include -fsyntax-only -"
            program 'CTR_DEC(gauge); CTR_WITH(family, "x", "y")' | $compile
            for wrong in 'CTR_DEC(counter)' 'CTR_SUB(counter, 1)' 'CTR_SET(counter, 1)' \
                'CTR_INC(histogram)' 'CTR_ADD(timer, 1)' 'CTR_OBSERVE(gauge, 1)' \
                'CTR_START(histogram)' 'CTR_SCOPE(counter)' 'CTR_INC(value)' \
                'CTR_SET_REAL(gauge, 1)' 'CTR_WITH(family, "x")' 'CTR_WITH(family, "x", "y", "z")' \
                'struct ctr_span span = CTR_START(timer); CTR_STOP_AS(span, gauge)'; do
                # shellcheck disable=SC2086
                run -1 $compile < <(program "$wrong")
            done
        done
    done
}

@test "a fraction does not compile where it would be dropped, and the message says what to do" {
    local wrong standard
    newer_kinds='CTR_DEFINE_VALUE(value, "Test", "Value", "");
        CTR_DEFINE_PROCESS_GAUGE(held, "Test", "Held", "");
        enum { ONE = 1 }; static struct { unsigned bits : 3; } flags; extern float share;'
    wrong=('CTR_ADD(counter, 0.25)' 'CTR_ADD(gauge, share)' 'CTR_SUB(held, 1.0L)'
        'CTR_SET(gauge, 2 * 0.5)' 'CTR_SET(held, share)' 'CTR_OBSERVE(histogram, 1e3)')
    for compiler in "${compilers[@]}"; do
        [[ $compiler == *-xc ]] && standard=-std=c99 || standard=-std=c++11
        for flag in -UCTR_DISABLE -DCTR_DISABLE; do
            compile=("${include[@]}" "$standard" "$flag" -fsyntax-only -)
            program 'CTR_ADD(counter, (int64_t)share); CTR_ADD(gauge, sizeof share); CTR_SET(held, ONE);
                CTR_OBSERVE(histogram, flags.bits); CTR_SUB(gauge, share > 0); CTR_SET(value, 0.5)' |
                $compiler "${compile[@]}"
            for each in "${wrong[@]}"; do
                # shellcheck disable=SC2086
                run -1 $compiler "${compile[@]}" < <(program "$each")
                [[ $output == *cast?it?to?int64_t*or?use?a?value* ]]
            done
        done
    done
}

@test "in C++, what converts to a number is judged as that number" {
    local compile=("$CXX" "${include[@]}" -fsyntax-only -xc++ -)
    newer_kinds='#include <atomic>
        extern std::atomic<int> whole; extern std::atomic<double> real;'
    program 'CTR_ADD(counter, whole); CTR_SET(gauge, whole); CTR_ADD(gauge, [] { return 1; }())' |
        "${compile[@]}"
    run -1 "${compile[@]}" < <(program 'CTR_ADD(counter, real)')
    contains "$output" "cast it to int64_t"
}

@test "every macro works from C and C++, evaluating its arguments once" {
    needs_shared_library
    for compiler in "${compilers[@]}"; do
        $compiler "${include[@]}" -o macros "$SOURCE/tests/programs/macros.c" "${shared[@]}"
        CTR_KEEP=1 ./macros
        prints "8 5 9 6 0 1" eval 'ctr-get -a test.{counter,gauge,histogram:sum,timer,timer:open,failed} | xargs'
        prints "9223372036854775807 0.75 0.5 2 3 1 1 6" \
            eval 'ctr-get -a test.{whole,ratio,real,counters,gauges,histograms,timers,values} | xargs'
        rm "$CTR_DIR"/ctr.*
    done
}

@test "CTR_DISABLE leaves no counting and no link dependency, and still evaluates arguments once" {
    for compiler in "${compilers[@]}"; do
        $compiler "${include[@]}" -O0 -DCTR_DISABLE -o macros "$SOURCE/tests/programs/macros.c"
        CTR_KEEP=1 ./macros
        same "$(ls -A "$CTR_DIR")" ""
    done
}

@test "the header works with other options, among common macros, and inside extern \"C\"" {
    needs_shared_library
    printf '#define %s ?\n' always_inline unused cleanup constructor nothrow >prelude.h
    printf '#ifdef __cplusplus\nextern "C" {\n#include <libcounter.h>\n}\n#endif\n' >>prelude.h
    options=(-finstrument-functions -include prelude.h)
    [ "$(uname -m)" != x86_64 ] || options+=(-masm=intel)
    for compiler in "${compilers[@]}"; do
        $compiler "${include[@]}" "${options[@]}" -o macros "$SOURCE/tests/programs/macros.c" "${shared[@]}"
        CTR_KEEP=1 ./macros
        prints $'8\n5' ctr-get -a test.{counter,gauge}
        rm "$CTR_DIR"/ctr.*
    done
}

@test "the macros are clean in a C99 inline function, and the header in C89 and C++98" {
    local compiler
    cat >source.c <<END
#include <libcounter.h>
CTR_DEFINE_COUNTER(hits, "Test", "Hits", "");
CTR_DEFINE_TIMER_FAMILY(times, "Test", "Times", "", "key");
inline void step(void) { CTR_SCOPE_HANDLE(CTR_WITH(times, "a")); CTR_INC(hits); }
END
    for compiler in "${compilers[@]}"; do
        if [[ $compiler == *-xc ]]; then
            $compiler "${include[@]}" -std=c99 -fsyntax-only source.c
            $compiler "${include[@]}" -std=c99 -fsyntax-only -DCTR_DISABLE source.c
            program 'CTR_INC(counter)' | $compiler "${include[@]}" -std=c89 -Wno-overlength-strings -fsyntax-only -
        else
            program 'CTR_INC(counter)' | $compiler "${include[@]}" -std=c++98 -fsyntax-only -
        fi
    done
}

@test "the macros work in a C++20 module" {
    needs clang++
    cat >counting.cppm <<END
module;
#include <libcounter.h>
export module counting;
CTR_DEFINE_COUNTER(hits, "Test", "Hits", "");
CTR_DEFINE_TIMER_FAMILY(times, "Test", "Times", "", "key");
export void step() { CTR_SCOPE_HANDLE(CTR_WITH(times, "a")); CTR_INC(hits); }
END
    clang++ "${include[@]}" -std=c++20 -c counting.cppm
}

# That option puts a fence after the add. A signal that arrives there must not repeat the add.
@test "counts are exact when the assembler adds a fence after each load" {
    needs_shared_library
    $CC -Wa,-mlfence-after-load=yes -c -xc /dev/null -o null.o || skip "the assembler has no such option"
    { program 'CTR_INC(counter)' && cat; } >source.c <<END
#include <signal.h>
#include <sys/time.h>
static volatile sig_atomic_t signals;
static void note(int number) { signals += number / SIGALRM; }
int main(void)
{
    int64_t steps = 0;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = note}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (; signals < 1000; steps++)
        step();
    return ctr_counter_get(CTR_HANDLE(counter)) != steps;
}
END
    $CC "${include[@]}" -Wa,-mlfence-after-load=yes -o built source.c "${shared[@]}"
    ./built
}

@test "the linker drops an unused function that counts" {
    needs_shared_library
    { program 'void missing(void); missing(); CTR_INC(counter)' &&
        echo 'int main(void) { CTR_INC(counter); }'; } >source.c
    $CC "${include[@]}" -ffunction-sections -Wl,--gc-sections -o built source.c "${shared[@]}"
    CTR_KEEP=1 ./built
    prints 1 ctr-get -a test.counter
}

@test "a debugger steps over updates, and each counts once" {
    needs gdb
    needs_shared_library
    gdb -nx -batch -ex run true 2>&1 | grep 'exited normally' ||
        skip "processes cannot be traced here"
    { program $'\nCTR_INC(counter);\nCTR_INC(counter);\nCTR_INC(gauge)' &&
        echo 'int main(void) { step(); }'; } >source.c
    $CC "${include[@]}" -O0 -g -o built source.c "${shared[@]}"
    run -0 env CTR_KEEP=1 gdb -nx -batch -ex 'break step' -ex run -ex next -ex next -ex continue ./built
    contains "$output" "CTR_INC(gauge)"
    prints 2 ctr-get -a test.counter
}

# The unwinder of a profiler or a crash handler starts where the kernel has moved the thread to.
@test "a signal that aborts an update can unwind from there" {
    needs_shared_library
    { program 'for (;;) CTR_INC(counter)' && cat; } >source.c <<END
#include <execinfo.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>
static void sample(int number)
{
    static int samples;
    void *frames[16];
    if (backtrace(frames, 16) < 5) _exit(number);
    if (++samples == 200) _exit(0);
}
int main(void)
{
    void *frame;
    backtrace(&frame, 1);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = sample}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    step();
}
END
    $CC "${include[@]}" -o built source.c "${shared[@]}"
    ./built
}

@test "a C++ inline function that counts may be in two files, and a definition in a namespace" {
    needs_shared_library
    echo '#include <libcounter.h>
        __attribute__((noinline)) inline void count(ctr_counter *c) { ctr_counter_add(c, 2); }
        namespace {
        CTR_DEFINE_COUNTER(first, "Test", "Both", "");
        CTR_DEFINE_COUNTER(both, "Test", "Both", "");
        }' >common.h
    echo '#include "common.h"
        void other() { count(CTR_HANDLE(both)); }' >other.cc
    echo '#include "common.h"
        void other();
        int main() { other(); count(CTR_HANDLE(both)); }' >main.cc
    $CXX "${include[@]}" -o both main.cc other.cc "${shared[@]}"
    CTR_KEEP=1 ./both
    prints 4 ctr-get -a test.both
    prints 1 ctr-ls --arenas -o SERIES
}

# build_loader FLAG...: a program that loads and unloads each plug-in named, 100 times.
build_loader() {
    $CC "${include[@]}" -Wno-pedantic -o loader -xc - -xnone "$@" -ldl <<END
#include <dlfcn.h>
#include <libcounter.h>
#include <unistd.h>
#ifndef CTR_DISABLE
CTR_DEFINE_COUNTER(counter, "Test", "Counter", "");
#endif
int main(int argc, char **argv)
{
    for (int turn = 0; turn < 100; turn++)
        for (int i = 1; i < argc; i++) {
            void *plugin = dlopen(argv[i], RTLD_NOW);
            ((void (*)(void))dlsym(plugin, "step"))();
            dlclose(plugin);
            usleep(1); /* the kernel now looks at any section that is still armed */
        }
    return 0;
}
END
}

@test "a plug-in is loaded and unloaded again and again, and its count goes on" {
    needs_shared_library
    program 'CTR_OBSERVE(histogram, 1); CTR_INC(counter)' >plugin.c
    $CC "${include[@]}" -fPIC -shared -o plugin.so plugin.c "${shared[@]}"
    build_loader -DCTR_DISABLE
    CTR_KEEP=1 ./loader ./plugin.so
    prints $'100\n100' ctr-get -a test.counter test.histogram
    prints 4 ctr-ls --arenas -o SERIES
}

@test "busy copies of the library in a process keep their cells apart, however they are linked" {
    [ -e "$CTR_BUILD/.libs/libcounter.a" ] || skip "the static library was not built"
    needs_shared_library
    local busy='for (int i = 0; i < 5000; i++)' whole=("$CTR_BUILD/.libs/libcounter.a" "-Wl,-z,nodelete")
    program "$busy CTR_INC(counter)" | $CC "${include[@]}" -fPIC -shared -o shared.so -xc - "${shared[@]}"
    program "$busy CTR_INC(gauge)" >plugin.c
    $CC "${include[@]}" -fPIC -shared -o all.so plugin.c -Wl,-Bsymbolic "${whole[@]}"
    $CC "${include[@]}" -fPIC -shared -o functions.so plugin.c -Wl,-Bsymbolic-functions "${whole[@]}"
    build_loader "${shared[@]}"
    CTR_KEEP=1 ./loader ./shared.so ./all.so ./functions.so
    prints $'500000\n1000000' ctr-get -a test.counter test.gauge
}

@test "three copies of the library in a process add up, and clean up" {
    [ -e "$CTR_BUILD/.libs/libcounter.a" ] || skip "the static library was not built"
    needs_shared_library
    program 'CTR_INC(counter)' >plugin.c
    $CC "${include[@]}" -fPIC -shared -o shared.so plugin.c "${shared[@]}"
    $CC "${include[@]}" -fPIC -shared -o private.so plugin.c -Wl,-Bsymbolic -Wl,--whole-archive \
        "$CTR_BUILD/libcounter/.libs/libinternal.a" -Wl,--no-whole-archive
    build_loader "$CTR_BUILD/.libs/libcounter.a"
    ./loader ./shared.so ./private.so
    same "$(ls -A "$CTR_DIR")" ""
    CTR_KEEP=1 ./loader ./shared.so ./private.so
    prints 200 ctr-get -a test.counter
}

@test "a plug-in with a copy of its own does not use up the host's thread keys" {
    [ -e "$CTR_BUILD/.libs/libcounter.a" ] || skip "the static library was not built"
    needs_shared_library
    program 'CTR_INC(counter)' >plugin.c
    $CC "${include[@]}" -fPIC -shared -o plugin.so plugin.c "$CTR_BUILD/.libs/libcounter.a"
    $CC -o loader -xc - -ldl -pthread <<END
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
int main(void)
{
    pthread_key_t key;
    for (int turn = 0; turn <= PTHREAD_KEYS_MAX; turn++) {
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        if (!plugin)
            return 2;
        dlclose(plugin);
    }
    return pthread_key_create(&key, 0) != 0;
}
END
    ./loader
}

@test "Python counts through the exported functions" {
    needs python3
    needs_shared_library
    CTR_KEEP=1 python3 - "$CTR_BUILD/.libs/libcounter.so" <<END
import sys
from ctypes import CDLL, Structure, byref, c_char_p, c_int64, c_uint64, c_void_p

class Span(Structure):
    _fields_ = [("timer", c_void_p), ("start", c_uint64), ("switches", c_uint64)]

ctr = CDLL(sys.argv[1])
ctr.ctr_timer_start.restype = Span

def define(kind, *labels):
    function = getattr(ctr, f"ctr_{kind}_define")
    function.restype = c_void_p
    return c_void_p(function(b"Python", kind.encode(), b"", (c_char_p * (len(labels) + 1))(*labels)))

ctr.ctr_set_program(b"script")
ctr.ctr_counter_add(define("counter", b"code", b"200"), c_int64(2**40))
ctr.ctr_gauge_set(define("gauge"), c_int64(7))
ctr.ctr_gauge_add(define("gauge"), c_int64(1))
ctr.ctr_gauge_sub(define("gauge"), c_int64(10))
ctr.ctr_histogram_observe(define("histogram"), c_int64(12))
ctr.ctr_timer_observe(define("timer"), c_int64(5))
ctr.ctr_span_stop(byref(ctr.ctr_timer_start(define("timer"))))
END
    prints $'1099511627776\n-2\n12\n2' \
        ctr-get -aP script 'python.counter{code="200"}' python.{gauge,histogram:max,timer}
}
