#!/usr/bin/env bats
# libcounter-calls, in programs that are built here with the flags of its .pc file.
# shellcheck disable=SC2030,SC2031,SC2154

load helpers
load profile

setup() {
    common_setup
    use_library calls
}

entries() {
    ctr-get -f out.json "calls.entries{function=\"$1\"}"
}

edge() {
    ctr-get -f out.json "calls.edges{caller=\"$1\",function=\"$2\"}"
}

# counts_exactly COMMAND...: for a build of callee.c, whose loop runs a million times.
counts_exactly() {
    local signals each
    signals=$(count "$@")
    prints "$signals" entries handler
    prints "$signals" edge handler leaf
    prints $((1000000 + signals)) entries leaf
    for each in leaf integers reals variadic; do
        prints 1000000 edge work "$each"
    done
    prints 5 entries work
    prints 1 edge main work
    prints "$(ctr-get -f out.json calls.entries)" ctr-get -f out.json calls.edges
}

equals_gcov() {
    needs gcc
    needs gcov
    [ -e "$ENOUGH" ] || skip 'the examples of zlib1g-dev are not installed'
    gcc -O0 --coverage -o covered "$ENOUGH"
    ./covered 60 7 12 >expected
    gcov -b -t covered*.gcda | awk '$1 == "function" && $4 > 0 { print $2, $4 }' | sort >theirs
    build "$CC" enough "$ENOUGH" "$@"
    prints "$(<expected)" count ./enough 60 7 12
    jq -r '.series[] | select(.name == "calls.entries") | "\(.labels.function) \(.value)"' \
        out.json | sort >ours
    (($(wc -l <theirs) > 8))
}

@test "entries equal gcov's on zlib's enough.c, and there is no gmon.out" {
    equals_gcov -fno-inline -fno-optimize-sibling-calls
    diff theirs ours
    [ ! -e gmon.out ]
}

@test "with the portable hooks, entries equal gcov's even where calls are inlined" {
    hooks=(-finstrument-functions)
    equals_gcov
    # libc's inline functions, such as atoi, are counted too.
    diff theirs <(join -o 2.1,2.2 theirs ours)
}

@test "counts are exact across threads, signals and fork, and arguments are unharmed" {
    build "$CC" callee "$SOURCE/tests/programs/callee.c" -pthread
    counts_exactly ./callee
    counts_exactly env GLIBC_TUNABLES=glibc.pthread.rseq=0 ./callee
    CTR_DIR='' ./callee
}

@test "so they are with clang, and without PIE" {
    needs clang
    build clang callee "$SOURCE/tests/programs/callee.c" -pthread -fno-pie -no-pie
    counts_exactly ./callee
}

@test "so they are with the portable hooks" {
    hooks=(-finstrument-functions)
    build "$CC" callee "$SOURCE/tests/programs/callee.c" -pthread
    counts_exactly ./callee
}

@test "so they are in a static program" {
    [ -e "$CTR_BUILD/.libs/libcounter-calls.a" ] || skip 'static libraries were not built'
    libraries+=(-lcounter)
    build "$CC" callee "$SOURCE/tests/programs/callee.c" -pthread -static
    counts_exactly ./callee
    [ ! -e gmon.out ]
}

@test "wide vector arguments survive a function's first call" {
    grep -qw avx2 /proc/cpuinfo || skip 'this processor has no AVX2'
    cat >wide.c <<'END'
typedef long vector __attribute__((vector_size(sizeof(long) * LANES)));
__attribute__((noinline)) long last(vector a, vector b, vector c, vector d,
                                    vector e, vector f, vector g, vector h)
{
    return (a + b + c + d + e + f + g + h)[LANES - 1];
}
int main(int argc, char **argv)
{
    vector v = (vector){0} + argc;
    return last(v, 2 * v, 3 * v, 4 * v, 5 * v, 6 * v, 7 * v, 8 * v) != 36;
}
END
    build "$CC" wide wide.c -mavx2 -DLANES=4
    # These string functions end in vzeroupper.
    export GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512VL
    count ./wide
    if grep -qw avx512f /proc/cpuinfo; then
        build "$CC" wide wide.c -mavx512f -DLANES=8
        count ./wide
    fi
    prints 1 edge main last
}

@test "a nested function keeps its static chain, and has the right caller" {
    needs gcc
    cat >nested.c <<'END'
int main(int argc, char **argv)
{
    int sum = 0;
    __attribute__((noinline)) void add(void) { sum += argc; }
    for (int i = 0; i < 10; i++)
        add();
    return sum != 10;
}
END
    build gcc nested nested.c -O0
    count ./nested
    prints 10 edge main add
}

@test "a program's own malloc and strlen are counted, and never entered by the hook's doing" {
    for flags in "${hooks[*]}" -finstrument-functions; do
        read -ra hooks <<<"$flags"
        build "$CC" own "$SOURCE/tests/programs/own-malloc.c" -fno-builtin -rdynamic
        allocations=$(count ./own)
        ((allocations >= 100))
        prints "$allocations" edge malloc carve
        prints 1 edge main strlen
    done
}

@test "plug-ins are counted live, under their own names, in a host that was not rebuilt" {
    cat >host.c <<'END'
#include <dlfcn.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    while (*++argv) {
        void *plugin = dlopen(*argv, RTLD_LAZY);
        ((void (*)(void))dlsym(plugin, "enter"))();
        dlclose(plugin);
    }
    pause();
}
END
    echo '__attribute__((noinline)) static void NAME(void) { __asm__(""); }
          void enter(void) { NAME(); __asm__(""); }' >plugin.c
    $CC -o host host.c -ldl
    build "$CC" one.so plugin.c -shared -fPIC -DNAME=one
    build "$CC" two.so plugin.c -shared -fPIC -DNAME=two
    spawn ./host ./one.so ./two.so ./one.so
    eventually prints 2 ctr-get -p "$pid" 'calls.edges{caller="enter",function="one"}'
    prints 1 ctr-get -p "$pid" 'calls.entries{function="two"}'
    prints 3 ctr-get -p "$pid" 'calls.edges{caller="main",function="enter"}'
}

@test "long names stay apart, copies join their function, and a stripped one has its offset" {
    long=$(printf 'x%.0s' {1..300})
    cat >names.c <<END
#define DEFINE(id, name) static void id(void) __asm__(name); \\
    __attribute__((noinline)) static void id(void) { __asm__("# " #id); }
DEFINE(a, "${long}a") DEFINE(b, "${long}b")
DEFINE(c, "f") DEFINE(d, "f.constprop.0.isra.1") DEFINE(e, "f.part.0")
int main(void) { a(); b(); c(); d(); e(); }
END
    build "$CC" names names.c
    count ./names
    prints 2 wc -l < <(ctr-ls -f out.json -l 'function=xxx*~*' calls.entries)
    prints 2 entries f
    prints 1 entries f.part
    strip -o bare names
    count ./bare
    address=$(ctr-ls -f out.json -o name 'calls.edges{caller="[bare]"}' | grep -o '0x[0-9a-f]*' | sed -n 1p)
    prints 1 entries "bare+$address"
    [[ $(addr2line -f -e names "$address") == [fx]* ]]
}

@test "a function's first call fits on a coroutine's stack of 4 KiB" {
    for flags in "${hooks[*]}" -finstrument-functions; do
        read -ra hooks <<<"$flags"
        build "$CC" coroutine "$SOURCE/tests/programs/coroutine.c" -Wl,-z,now
        count ./coroutine
        prints 1 edge coroutine newcomer
    done
}

# Builds lib/libp.so, whose function is named inner, and next.so, which differs only in that name.
# ./linked needs the first, and ./loading and ./loading-pg open it. Each then runs its argument as
# a command and leaves the directory, before the library's first call.
build_late_callers() {
    echo '__attribute__((noinline)) static void NAME(void) { __asm__ volatile(PADDING); }
          void enter(void) { NAME(); __asm__(""); }' >p.c
    cat >host.c <<'END'
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>
void enter(void);
int main(int argc, char **argv)
{
#ifdef LOAD
    void (*enter)(void) = (void (*)(void))dlsym(dlopen("lib/libp.so", RTLD_NOW), "enter");
#endif
    if (system(argv[1]) != 0 || chdir("/") != 0)
        return 1;
    enter();
}
END
    mkdir lib
    build "$CC" lib/libp.so p.c -shared -fPIC -DNAME=inner -DPADDING='"nop"'
    build "$CC" next.so p.c -shared -fPIC -DNAME=other -DPADDING='"nop; nop"'
    build "$CC" linked host.c -Llib -lp
    build "$CC" loading-pg host.c -DLOAD -ldl
    $CC -o loading host.c -DLOAD -ldl
}

# As any user but root, who can open a file again through its mapping.
count_unprivileged() {
    if [ "$EUID" -eq 0 ]; then
        count setpriv --bounding-set=-all "$@"
    else
        count "$@"
    fi
}

@test "a library that was found by a relative path is named after a change of directory" {
    build_late_callers
    for host in linked loading loading-pg; do
        LD_LIBRARY_PATH=lib count_unprivileged "./$host" true
        prints 1 edge enter inner
    done
}

@test "a library that is replaced before its first call keeps its own names" {
    build_late_callers
    cp lib/libp.so first.so
    for host in linked loading; do
        cp first.so lib/libp.so
        LD_LIBRARY_PATH=$PWD/lib count_unprivileged "./$host" 'install next.so lib/libp.so'
        prints 1 edge enter inner
    done
    # This one cannot be told of the plug-in in time, and must not take the new file's names.
    cp first.so lib/libp.so
    count_unprivileged ./loading-pg 'install next.so lib/libp.so'
    prints 2 ctr-get -f out.json 'calls.entries' -l 'function=libp.so+0x*'
}
