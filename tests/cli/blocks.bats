#!/usr/bin/env bats
# libcounter-blocks, in programs that are built here with the flags of its .pc file.
# shellcheck disable=SC2030,SC2031,SC2154

load helpers
load profile

setup() {
    common_setup
    use_library blocks
}

blocks() {
    counted calls.blocks "$1"
}

# How many blocks a function has is up to the compiler, but each turn of its loop runs the same ones.
loop_is_linear() {
    local turns counts=()
    cat >loop.c <<'END'
#include <stdlib.h>
static volatile int sink;
__attribute__((noinline)) static void turn(int turns) { while (turns--) sink++; }
int main(int argc, char **argv) { turn(atoi(argv[1])); }
END
    build "$1" loop loop.c -fno-unroll-loops "${@:2}"
    for turns in 1000 2000 3000; do
        count ./loop "$turns"
        counts+=("$(blocks turn)")
        (($(blocks main) < 5))
    done
    ((counts[1] - counts[0] >= 1000))
    same $((counts[2] - counts[1])) $((counts[1] - counts[0]))
}

# counts_exactly COMMAND...: for a build of callee.c, where these functions are one block each.
counts_exactly() {
    local signals
    signals=$(count "$@")
    prints "$signals" blocks handler
    prints $((1000000 + signals)) blocks leaf
    prints 1000000 blocks integers
}

@test "with gcc, a loop that makes no call is counted in its function" {
    needs gcc
    loop_is_linear gcc
    loop_is_linear gcc -O0
    loop_is_linear gcc -flto
}

@test "with clang, likewise" {
    needs clang
    loop_is_linear clang -fno-sanitize-link-runtime
}

@test "counts are exact across threads, signals and fork" {
    build "$CC" callee "$SOURCE/tests/programs/callee.c" -pthread
    counts_exactly ./callee
    counts_exactly env GLIBC_TUNABLES=glibc.pthread.rseq=0 ./callee
}

@test "so they are in a static program" {
    [ -e "$CTR_BUILD/.libs/libcounter-blocks.a" ] || skip 'static libraries were not built'
    needs gcc
    libraries+=(-lcounter)
    build gcc callee "$SOURCE/tests/programs/callee.c" -pthread -static
    counts_exactly ./callee
}

@test "a function's last block is its own, and not its caller's" {
    cat >last.c <<'END'
static volatile int sink;
__attribute__((noinline)) static void maybe(int yes) { if (yes) sink++; }
int main(int argc, char **argv) { maybe(argc); maybe(argc); maybe(argc); maybe(argc); }
END
    build "$CC" last last.c
    count ./last
    prints 1 blocks main
}

@test "the pieces of a function are one series, and a stripped file is one" {
    cat >names.c <<'END'
#define DEFINE(id, name) static void id(void) __asm__(name); \
    __attribute__((noinline)) static void id(void) { __asm__("# " #id); }
DEFINE(a, "f") DEFINE(b, "f.part.0") DEFINE(c, "f.constprop.0.cold")
int main(void) { a(); b(); c(); }
END
    build "$CC" names names.c
    count ./names
    prints 3 blocks f
    strip -o bare names
    count ./bare
    prints 4 blocks '[bare]'
}

@test "a function's first block fits on a coroutine's stack of 4 KiB" {
    build "$CC" coroutine "$SOURCE/tests/programs/coroutine.c" -Wl,-z,now
    count ./coroutine
    prints 1 blocks newcomer
}

@test "a child can run new code though another thread held the loader's lock at the fork" {
    getconf GNU_LIBC_VERSION | awk -F'[ .]' '{ exit $3 < 35 }' || skip 'it takes glibc 2.35'
    cat >locked.c <<'END'
#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
static pthread_barrier_t barrier;
static int hold(struct dl_phdr_info *object, size_t size, void *unused)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return 1;
}
static void *walk(void *unused) { dl_iterate_phdr(hold, NULL); return NULL; }
__attribute__((noinline)) static void child(void) { __asm__(""); }
int main(void)
{
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, walk, NULL);
    pthread_barrier_wait(&barrier);
    if (fork() == 0)
        child(), _exit(0);
    wait(NULL);
    pthread_barrier_wait(&barrier);
    return pthread_join(thread, NULL);
}
END
    build "$CC" locked locked.c -pthread
    count timeout -s KILL 20 ./locked
    prints 1 blocks child
}

@test "calls and blocks can be counted together, and ctr-estimate takes either" {
    local blocks_hooks=("${hooks[@]}") blocks_libraries=("${libraries[@]}")
    use_library calls
    build "$CC" callee "$SOURCE/tests/programs/callee.c" -pthread "${blocks_hooks[@]}" \
        "${blocks_libraries[@]}"
    counts_exactly ./callee
    prints 1000000 counted calls.entries integers
    prints $'1%\n1%' ctr-estimate -f out.json -g 1 -t 1s --cycles 10 \
        'calls.'{blocks,entries}'{function="integers"}'
}

# build_host DIRECTORY COMPILER FLAG...: a program whose work is in libwork.so, which is in lib.
build_host() {
    mkdir "$1"
    echo 'void work(void); int main(void) { work(); }' >host.c
    build "$2" "$1/host" host.c -Llib -lwork "-Wl,-rpath,$PWD/lib" -lm "${@:3}"
    ctr-run --save "$1.json" -- "$1/host"
}

@test "a limit on blocks is trouble if a library counts none, or the sides were built differently" {
    mkdir lib
    echo 'void work(void) {}' >work.c
    $CC -shared -fPIC -o lib/libwork.so work.c
    build_host unseen "$CC"
    limit=(--limit 'sum(calls.blocks)<=+500%')
    refuses 2 'libwork.so was not built with libcounter-blocks' ctr-diff "${limit[@]}" unseen.json unseen.json
    ctr-diff --limit 'run.peak_memory<=+5%' unseen.json unseen.json

    build "$CC" lib/libwork.so -shared -fPIC work.c
    build_host usual "$CC"
    build_host again "$CC"
    build_host slower "$CC" -O1
    ctr-diff "${limit[@]}" usual.json again.json
    refuses 2 'only AFTER was built with -O1' ctr-diff "${limit[@]}" usual.json slower.json
    needs gcc
    needs clang
    build_host gcc gcc
    build_host clang clang -fno-sanitize-link-runtime
    refuses 2 'clang version' ctr-diff "${limit[@]}" gcc.json clang.json
}
