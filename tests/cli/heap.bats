#!/usr/bin/env bats
# ctr-run --allocations, on programs that were built with no flags of ours.
# shellcheck disable=SC2030,SC2031,SC2154

load helpers
load profile

setup() {
    common_setup
    use_heap_library
}

# measure COMMAND...: saves what it allocates in out.json, and sets $stderr.
measure() {
    run -0 --separate-stderr ctr-run --allocations --save out.json -- "$@"
}

# asked FUNCTION: its allocations and bytes.
asked() {
    echo "$(counted heap.allocations "$1") $(counted heap.bytes "$1")"
}

build_allocate() {
    $CC -O0 -fno-builtin -D_GNU_SOURCE -pthread -o allocate "$SOURCE/tests/programs/allocate.c" -ldl
}

# build_echo OUTPUT FLAG...: a program that allocates, and prints its arguments.
build_echo() {
    $CC -O0 -fno-builtin -o "$@" -xc - <<'END'
#include <stdio.h>
#include <stdlib.h>
static void work(void) { free(malloc(77)); }
int main(int argc, char **argv) { work(); while (*++argv) puts(*argv); }
END
}

build_static() {
    build_echo static -static || skip 'there is no static libc'
}

equals_valgrind() {
    local summary
    needs valgrind
    summary=$(valgrind --undef-value-errors=no "$@" 2>&1 >/dev/null |
        awk '/total heap usage/ { gsub(/,/, ""); print $5, $9 }')
    [ -n "$summary" ] || skip "valgrind cannot run $1"
    measure "$@"
    prints "$summary" xargs < <(ctr-get -f out.json heap.allocations heap.bytes)
    summary=$(valgrind --tool=dhat --dhat-out-file=/dev/null --run-libc-freeres=no \
        --run-cxx-freeres=no "$@" 2>&1 >/dev/null |
        awk '{ gsub(/,/, "") } /At t-gmax/ { peak = $4 } /At t-end/ { print peak, $4, $7 }')
    prints "$summary" xargs < <(ctr-get -f out.json heap.peak_bytes heap.unfreed_{bytes,allocations})
}

# warned_of PROGRAM REASON: that is the one warning, and it is in the snapshot too.
warned_of() {
    contains "$stderr" "allocations of $1 are not"
    contains "$stderr" "$2"
    same "$(wc -l <<<"$stderr")" 1
    holds '.warnings | length == 1 and .[0].incomplete' <out.json
}

has_no_counts() {
    holds '[.series[] | select(.name | startswith("heap."))] == []' <out.json
}

@test "each of malloc's family is counted in the function that asked, through threads and fork" {
    build_allocate
    measure ./allocate
    same "$stderr" ''
    prints '1 10' asked by_malloc
    prints '1 21' asked by_calloc
    prints '3 420' asked by_realloc
    prints '4 4149' asked by_alignment
    run -1 counted heap.allocations by_failing
    prints '10000 80000' asked in_thread
    prints '10000 50000' asked by_strdup
    prints '10000 70000' asked by_strdup_too
    prints '1 1000' asked in_child
    (($(counted heap.allocations by_regex) > 20))
    prints 'allocate by_alignment by_calloc by_malloc by_realloc by_regex by_strdup by_strdup_too' \
        xargs < <(jq -r '.series[] | select(.name == "heap.bytes") | .labels.function' out.json |
            grep -v ^in_ | LC_ALL=C sort)
    prints 1% ctr-estimate -f out.json -g 1 -t 1s --cycles 1000 'heap.allocations{function="in_thread"}'
}

@test "the totals of that program, with its threads, are valgrind's" {
    build_allocate
    ulimit -s 512 # valgrind is slow to set up large stacks
    NO_CHILD=1 equals_valgrind ./allocate
}

@test "so are those of zlib's enough.c, and of ls" {
    [ -e "$ENOUGH" ] || skip 'the examples of zlib1g-dev are not installed'
    $CC -O2 -o enough "$ENOUGH"
    equals_valgrind ./enough 30 6 10
    equals_valgrind ls -l "$SOURCE/man"
}

@test "so are those of ninja, which is C++" {
    needs ninja
    printf 'rule r\n  command = true\nbuild a: r b\nbuild b: r\n' >build.ninja
    equals_valgrind ninja -t graph a
}

@test "what is held is counted once, though a child frees it too or a realloc fails" {
    cat >held.c <<'END'
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
void *shared(void) { return malloc(1000); }
void leak(void) { for (int i = 0; i < 7; i++) malloc(30); }
void fail(void) { void *block = malloc(5); if (realloc(block, PTRDIFF_MAX) || realloc(malloc(9), 0)) abort(); }
void child(void) { free(malloc(atoi(getenv("SIZE")))); malloc(2); }
int main(void)
{
    void *block = shared();
    if (fork() == 0)
        child(), free(block), _exit(0);
    wait(NULL), free(block), leak(), fail();
}
END
    $CC -O0 -fno-builtin -w -o held held.c
    measure sh -c 'SIZE=4000 ./held; SIZE=9000 ./held; SIZE=2000 ./held'
    prints '0 630 15 6' xargs < <(for f in shared leak fail child; do counted heap.unfreed_bytes $f; done)
    prints 21 counted heap.unfreed_allocations leak
    prints 10000 ctr-get -f out.json -P held heap.peak_bytes
}

@test "every form of new is counted in its caller, and can still throw" {
    needs "$CXX"
    cat >new.cc <<'END'
#include <new>
#include <string>
struct alignas(64) wide { char bytes[128]; };
extern "C" {
void one() { delete new int; }
void array() { delete[] new char[30]; }
void quiet() { delete new (std::nothrow) int; }
void aligned() { delete new wide; }
void in_library(std::string &text) { text.reserve(1000); }
}
int main(int argc, char **)
{
    for (int i = 0; i < 3; i++) {
        std::string text;
        one(), array(), quiet(), aligned(), in_library(text);
    }
    try {
        delete[] new char[std::size_t(argc) << (sizeof(std::size_t) * 8 - 2)];
    } catch (std::bad_alloc &) {
        return 0;
    }
    return sizeof(std::size_t) == 8;
}
END
    $CXX -O0 -std=c++17 -o shared new.cc
    $CXX -O0 -std=c++17 -o embedded new.cc -static-libstdc++
    for program in embedded shared; do
        measure "./$program"
        prints '3 12' asked one
        prints '3 90' asked array
        prints '3 12' asked quiet
        prints '3 384' asked aligned
    done
    prints '3 3003' asked in_library
}

@test "the caller is found through frames of changing size" {
    cat >frames.c <<'END'
#include <alloca.h>
#include <stdlib.h>
/* Each frame is filled with an address in first(), to mislead whoever looks in the wrong place. */
static void *decoy;
#define FUNCTION(name) __attribute__((noinline)) void name(int size)
#define FILL void *volatile *room = alloca(8 * size + 8); for (int i = 0; i < size; i++) room[i] = decoy
/* Names that start so are operator new's, and are looked through. */
FUNCTION(_Znw_inner) { FILL; free(malloc(1)); room[0] = 0; }
FUNCTION(_Znw_outer) { FILL; _Znw_inner(size); room[0] = 0; }
FUNCTION(_Znw_fixed) { if (!decoy) decoy = __builtin_return_address(0); _Znw_outer(size); __asm__(""); }
FUNCTION(_Znw_mixed) { FILL; _Znw_fixed(size); room[0] = 0; }
FUNCTION(first) { _Znw_fixed(size); __asm__(""); }
FUNCTION(second) { _Znw_mixed(size); __asm__(""); }
int main(void) { for (int i = 0; i < 200; i++) first(i * 37 % 500), second(i * 91 % 700); }
END
    $CC -O2 -fno-builtin -o frames frames.c
    measure ./frames
    prints '200 200' asked first
    prints '200 200' asked second
}

@test "a first allocation fits on a coroutine's stack of 4 KiB" {
    $CC -O2 -o coroutine "$SOURCE/tests/programs/coroutine.c" -Wl,-z,now
    measure ./coroutine
    prints '1 100' asked newcomer
}

@test "a plug-in that is loaded where another was has its own names" {
    cat >host.c <<'END'
#include <dlfcn.h>
int main(int argc, char **argv)
{
    while (*++argv) {
        void *plugin = dlopen(*argv, RTLD_NOW);
        ((void (*)(void))dlsym(plugin, "enter"))();
        dlclose(plugin);
    }
}
END
    echo '#include <stdlib.h>
          static void NAME(void) { free(malloc(5)); } void enter(void) { NAME(); }' >plugin.c
    $CC -o host host.c -ldl
    $CC -O0 -fno-builtin -shared -fPIC -DNAME=one -o one.so plugin.c
    $CC -O0 -fno-builtin -shared -fPIC -DNAME=two -o two.so plugin.c
    measure ./host ./one.so ./two.so ./one.so
    prints '2 10' asked one
    prints '1 5' asked two
}

@test "a plug-in that gets past our malloc is a loss, and a run path still finds plug-ins" {
    cat >host.c <<'END'
#include <dlfcn.h>
int main(int argc, char **argv)
{
    if (argv[1][0] == 'n')
        return !dlmopen(LM_ID_NEWLM, "plugin.so", RTLD_NOW);
    return !dlopen("plugin.so", RTLD_NOW | (argv[1][0] == 'd' ? RTLD_DEEPBIND : 0));
}
END
    mkdir lib
    $CC -shared -fPIC -o lib/plugin.so -xc - <<<'int nothing;'
    # shellcheck disable=SC2016
    $CC -D_GNU_SOURCE -o host host.c -ldl -Wl,--enable-new-dtags,-rpath,'$ORIGIN/lib'
    measure ./host plain
    same "$stderr" ''
    for way in deep namespace; do
        measure ./host $way
        warned_of host 'RTLD_DEEPBIND or dlmopen'
    done
}

@test "a program that uses libcounter itself keeps its counts" {
    measure play counter Cache Hits add 3
    prints 3 ctr-get -f out.json cache.hits
}

@test "every way to run a program counts it, or warns that it is static" {
    build_allocate
    build_echo dynamic
    build_static
    # For a libc that lacks the pidfd functions. These get past ours, as libc's own do.
    $CC -D_GNU_SOURCE -shared -fPIC -o pidfd.so -xc - -ldl <<'END'
#include <dlfcn.h>
typedef int spawner(int *, void *, void *, void *, void *, void *);
#define AS(name, real) int name(int *fd, void *a, void *b, void *c, void *d, void *e) \
    { return ((spawner *)dlsym(RTLD_NEXT, real))(fd, a, b, c, d, e); }
AS(pidfd_spawn, "posix_spawn") AS(pidfd_spawnp, "posix_spawnp")
END
    export LD_PRELOAD=$PWD/pidfd.so
    for way in execl execle execv execve execveat fexecve posix_spawn pidfd_spawn execlp execvp \
        execvpe posix_spawnp pidfd_spawnp; do
        directory=./
        [[ $way != *p && $way != execvpe ]] || directory=
        PATH=$PATH:$PWD measure ./allocate "$way" "${directory}dynamic"
        same "$output$stderr" $'one\ntwo'
        prints '1 77' asked work
        PATH=$PATH:$PWD measure ./allocate "$way" "${directory}static"
        warned_of static 'linked statically'
    done
}

@test "a static program gets a warning and no zero, however it is reached" {
    build_static
    printf '#! %s argument\n' "$PWD/static" >scripted
    chmod +x scripted
    measure ./static
    warned_of static 'linked statically'
    has_no_counts
    PATH=$PATH:$PWD measure scripted
    warned_of scripted 'linked statically'
    run -0 --separate-stderr ctr-run --allocations -r 2 -s 'run.*' --save out.json -- \
        sh -c './static; env ./static; ./absent 2>/dev/null; true'
    warned_of static 'linked statically'
}

@test "so does a set-uid program, but only if it changes user" {
    needs_root 'give a file to another user'
    [[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip 'this file system ignores set-uid'
    grep -q '^NoNewPrivs:.0' /proc/self/status || skip 'this process may gain no privilege'
    build_echo privileged
    chmod u+s privileged
    measure ./privileged
    same "$stderr" ''
    chown 65534 privileged
    chmod u+s privileged
    measure ./privileged
    warned_of privileged set-uid
    has_no_counts
}

@test "so does a program with its own allocator, but not one that takes malloc's address" {
    $CC -O2 -fno-builtin -o own "$SOURCE/tests/programs/own-malloc.c"
    measure ./own
    warned_of own 'its own allocator'
    has_no_counts
    echo '#include <stdlib.h>
          void *(*volatile hook)(size_t); int main(void) { hook = malloc; return !hook(9); }' >hook.c
    $CC -fno-pie -no-pie -o hook hook.c
    measure ./hook
    same "$stderr" ''
    prints '1 9' asked main
}

@test "an allocator that the user preloads is still used, and what goes through malloc is counted" {
    $CC -O2 -fno-builtin -shared -fPIC -o own.so "$SOURCE/tests/programs/own-malloc.c"
    build_echo dynamic
    LD_PRELOAD=$PWD/own.so run -0 --separate-stderr ctr-run --allocations -s 'heap.*' \
        --save out.json -- ./dynamic
    warned_of dynamic 'its own allocator'
    prints '1 77' asked work
}

@test "a program that is run with a cleared environment, or built for 32 bits, gets a warning" {
    build_echo dynamic
    measure env -i ./dynamic
    warned_of dynamic 'without our LD_PRELOAD'
    needs i686-linux-gnu-gcc
    CC=i686-linux-gnu-gcc build_echo narrow -static
    ./narrow || skip 'this machine does not run 32-bit x86 programs'
    measure ./narrow
    warned_of narrow 'another architecture'
}

@test "a program that never allocates has a true zero, and a note" {
    $CC -o idle -xc - <<<'int main(void) { return 0; }'
    measure ./idle
    contains "$stderr" 'idle never called malloc'
    prints 0 ctr-get -f out.json heap.allocations
    holds '.warnings | length == 1 and (.[0].incomplete | not)' <out.json
}
