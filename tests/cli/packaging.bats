#!/usr/bin/env bats
# The package as a user or a distribution gets it: from a clone, and from the clone's tarball.
# So these test what is committed, not the working tree.

load helpers

KEPT=$CTR_BUILD/packaging

# Older bats cannot skip from setup_file, so each test asks again.
reason_to_skip() {
    if ! is_git_checkout; then
        echo "this is not a git checkout"
    elif is_sanitized; then
        echo "under sanitizers, this would repeat the same builds"
    fi
}

setup() {
    common_setup
    [ -z "$(reason_to_skip)" ] || skip "$(reason_to_skip)"
}

# Builds a clone, and keeps what the tests need of it until another commit is tested.
setup_file() {
    [ -z "$(reason_to_skip)" ] || return 0
    unset MAKEFLAGS MAKELEVEL MFLAGS
    local stamp
    stamp="$(git -C "$SOURCE" rev-parse HEAD) $CC $(cksum <"$BATS_TEST_FILENAME")"
    [ "$(cat "$KEPT/stamp" 2>/dev/null)" != "$stamp" ] || return 0
    rm -rf "$KEPT"
    mkdir "$KEPT"
    cd "$KEPT" || return

    git clone -q "file://$SOURCE" clone
    (
        cd clone || exit
        autoreconf -i
        ! is_built_as_committed || pack_objects "$CTR_BUILD" | tar -xm
        build . --prefix="$KEPT/prefix"
        make -s install
        make -s dist
        pack_objects . >../objects.tar
    )
    tar -xf clone/libcounter-*.tar.gz --one-top-level=tarball --strip-components=1
    git -C clone ls-files >committed
    rm -rf clone
    echo "$stamp" >stamp
}

# Whether the build under test has every object that a build of the clone would make.
is_built_as_committed() {
    [[ ! $(git -C "$SOURCE" status --porcelain) && -e $CTR_BUILD/.libs/libcounter.a &&
        -e $CTR_BUILD/.libs/libcounter.so ]]
}

# pack_objects BUILD: prints an archive of those that no option of configure changes, to save
# compiling them again. Each depends on its folder's .dirstamp, so those come first.
pack_objects() (
    cd "$1" || exit
    { find libcounter cmd countd -name .dirstamp && find libcounter cmd countd -name '*.o' -o -name '*.lo'; } |
        grep -vE '^(cmd/ctr-poll|cmd/ctr-watch|cmd/common/spawn|countd/http)/' |
        tar --format=posix -c -T -
)

# build SOURCE OPTION...
build() {
    # configure and libtool would choose bash, which takes longer over them than a plain shell.
    CONFIG_SHELL=/bin/sh "$1/configure" -q CC="$CC" CFLAGS='-O0 -pipe' --enable-werror \
        --disable-dependency-tracking "${@:2}"
    # More jobs than cores, since other tests compete for them and this file takes longest.
    make -s -j$((2 * $(nproc)))
}

# Builds the tarball as on a machine where pkg-config knows only the packages in $only.
build_tarball() {
    local package known=$PWD/known
    mkdir known build
    tar -xmf "$KEPT/objects.tar" -C build
    for package in "${only[@]}"; do
        cp "$(pkg-config --path "$package")" known/
    done
    cd build || return
    PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$known \
        build "$KEPT/tarball" ac_cv_header_perfmon_pfmlib_perf_event_h=no "$@"
    cd ..
}

# Builds ./shared and ./static, which each count 3, with what is installed under PREFIX.
build_programs() {
    local -x PKG_CONFIG_PATH=$1/lib/pkgconfig
    cat >new.c <<'END'
#include <libcounter.h>
#include <libcounter-reader.h>
CTR_DEFINE_COUNTER(hits, "Cache", "Hits", "Lookups served from the cache");
int main(void)
{
    CTR_ADD(hits, 3);
    return ctr_counter_get(CTR_HANDLE(hits)) != 3;
}
END
    # shellcheck disable=SC2046
    $CC -o shared new.c $(pkg-config --cflags --libs libcounter) -Wl,-rpath,"$1/lib"
    # shellcheck disable=SC2046
    $CC -o static new.c -static $(pkg-config --static --cflags --libs libcounter)
}

# The tools under PREFIX, and no others, read both programs.
tools_read_programs() {
    PATH=$1/bin:$1/sbin:/usr/bin:/bin:$CTR_BUILD/tests/programs
    start_countd --interval 100ms
    CTR_KEEP=1 ./shared
    CTR_KEEP=1 ./static
    eventually prints 6 ctr-get --total cache.hits
    prints 'shared 3 static 3' xargs < <(ctr-ls -a -o PROGRAM,VALUE cache.hits)
    ctr-run --save run.json -- ./shared
    prints 3 ctr-get -f run.json cache.hits
    ctr-diff --limit 'cache.hits==3' run.json run.json
    ctr-run --allocations --save heap.json -- ls
    (($(ctr-get -f heap.json heap.allocations) > 0))
    contains "$(ctr-watch -a -i 10ms -c 1 cache.hits)" cache.hits
}

needed_libraries() {
    objdump -p "$1" | awk '$1 == "NEEDED" && $2 !~ /^ld-linux/ { print $2 }'
}

@test "installed from a clone, the tools read a new program, shared and static" {
    build_programs "$KEPT/prefix"
    contains "$(needed_libraries shared)" libcounter.so.1
    tools_read_programs "$KEPT/prefix"
}

@test "a prefix can be moved: its commands, pkg-config and CMake all follow it" {
    needs cmake
    cp -a "$KEPT/prefix" moved
    run -1 grep -rF "$KEPT/prefix" moved/lib/cmake
    PKG_CONFIG_PATH=$PWD/moved/lib/pkgconfig prints "-I$PWD/moved/include" \
        eval 'pkg-config --define-prefix --cflags libcounter | xargs'
    # shellcheck disable=SC2016 # the command's own shell expands it
    contains "$(moved/bin/ctr-run --allocations --save /dev/null -- sh -c 'echo $LD_PRELOAD')" "$PWD/moved"
    cp "$SOURCE/tests/programs/macros.c" .
    printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' 'project(app C)' \
        'find_package(libcounter REQUIRED)' 'add_executable(app macros.c)' \
        'target_link_libraries(app libcounter::libcounter)' >CMakeLists.txt
    cmake -B build -DCMAKE_PREFIX_PATH="$PWD/moved"
    cmake --build build
    contains "$(ldd build/app)" "$PWD/moved/lib/libcounter.so.1"
}

@test "no completion takes the name ctr, which is containerd's" {
    prints '' find "$KEPT/prefix/share" -name _ctr -o -name ctr -o -name ctr.bash
    run -1 grep -rw _ctr "$KEPT"/prefix/share/{bash-completion,zsh}
}

@test "the tarball holds every committed file but the dotfiles, and nothing built" {
    cd "$KEPT/tarball"
    prints '' comm -23 <(grep -v '^\.' ../committed | sort) <(find . ! -type d -printf '%P\n' | sort)
    prints '' find . -name '*.o' -o -name '*.lo' -o -name '*.a' -o -name .deps -o -name .dirstamp
}

@test "the tarball needs no optional dependency, installs under DESTDIR, and uninstalls" {
    local prefix=$PWD/prefix only=(jansson libevent libevent_core libevent_extra libzstd)
    build_tarball --prefix="$prefix" --without-bashcompletiondir --with-zshcompletiondir
    make -s -C build install DESTDIR="$PWD/stage"
    [ ! -e "$prefix" ]
    prints '' find stage ! -type d ! -path "stage$prefix/*"
    prints '' find stage -name '*.la' -o -name '*.bash'
    [ -f "stage$prefix/share/zsh/site-functions/_libcounter" ]
    run -1 grep -rlF "$PWD/stage" stage

    cp -a "stage$prefix" "$prefix"
    make -s -C build uninstall DESTDIR="$PWD/stage"
    prints '' find stage ! -type d

    run -1 grep -E 'libncurses|libpfm|libz\.|libdw|libelf' <(objdump -p "$prefix"/bin/* 2>/dev/null)
    build_programs "$prefix"
    tools_read_programs "$prefix"
}

@test "with --disable-tools, the library needs libc alone" {
    local only=()
    build_tarball --prefix="$PWD/prefix" --disable-tools
    make -s -C build install
    prints '' find prefix -path '*bin/*'
    prints libc.so.6 needed_libraries prefix/lib/libcounter.so
    build_programs "$PWD/prefix"
    ./shared
    ./static
}
