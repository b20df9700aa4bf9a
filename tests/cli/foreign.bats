#!/usr/bin/env bats
# The live files of libdazzle, the MongoDB C driver and the JVM, and how they are found.
# shellcheck disable=SC2154,SC2016,SC2030,SC2031 # helpers and tests share variables; scripts for sh -c expand later
load helpers

FIXTURES=$SOURCE/tests/fixtures/foreign
CORPUS=$SOURCE/tests/fuzz/corpus/foreign

# These libraries choose their own directories, so what a killed process leaves is removed here.
teardown() {
    common_teardown
    rm -f "${file-}"
    [ -z "${made_directory-}" ] || rmdir --ignore-fail-on-non-empty "$made_directory"
}

start_writer() {
    spawn "$@" >ready
    eventually test -s ready
}

start_dazzle() {
    local flags program=$BATS_FILE_TMPDIR/editor
    read -ra flags < <(pkg-config --cflags --libs libdazzle-1.0) || skip "libdazzle is not installed"
    [ -x "$program" ] || $CC -w -o "$program" "$FIXTURES/dazzle.c" "${flags[@]}"
    start_writer "$program"
    file=/dev/shm/DzlCounters-$pid
}

start_jvm() {
    needs javac
    local directory
    directory=/tmp/hsperfdata_$(id -un)
    [ -d "$directory" ] || made_directory=$directory
    [ -f "$BATS_FILE_TMPDIR/Idle.class" ] || javac -d "$BATS_FILE_TMPDIR" "$FIXTURES/Idle.java"
    start_writer java -Xmx32m -Dkey=hunter2 -cp "$BATS_FILE_TMPDIR" Idle --password=hunter2
    file=$directory/$pid
}

# Turns lines of "NAME VALUE", parted by a tab, into what ctr-ls -o name,value prints.
as_series() {
    awk -F '\t' '{ name = tolower($1); gsub(/[^a-z0-9.]+/, "_", name); gsub(/_?\._?/, ".", name)
                   sub(/^_/, "", name); sub(/_$/, "", name); print name "\t" $2 }' | LC_ALL=C sort
}

# isolated SCRIPT: runs it with an empty /dev/shm and /tmp, and these files in the current directory.
isolated() {
    unshare -rm true 2>/dev/null || skip "mount namespaces are not allowed"
    install -m 644 "$CORPUS"/* .
    cp -L "$CTR_BUILD/ctr-ls" .
    run --separate-stderr timeout 20 unshare -rm sh -ec \
        "mount -t tmpfs none /dev/shm; mount -t tmpfs none /tmp; export CTR_DIR=/dev/shm; $1"
}

@test "libdazzle's values are those of dazzle-list-counters" {
    needs dazzle-list-counters
    start_dazzle
    expected=$(dazzle-list-counters "$pid" |
        awk -F ' +: +' '$3 ~ /^-?[0-9]+$/ { print $1 "." $2 "\t" $3 }' | as_series)
    same "$(wc -l <<<"$expected")" 10
    prints "$expected" ctr-ls -p "$pid" -o name,value
    prints "$expected" ctr-ls -f "$file" -o name,value
    prints "editor	$pid	second_group.open_files	gauge	7	In the second group" \
        ctr-ls -p "$pid" 'second*'
}

@test "a worker's pid finds its parent's file, once" {
    start_dazzle
    prints -46 ctr-get -p "$(<ready)" misc.negative
    prints -46 ctr-get -p "$(<ready)" -p "$pid" misc.negative
}

@test "a killed writer's file is dead, can be read, and stays as it was" {
    start_dazzle
    prints $'editor\tlive' ctr-ls -p "$pid" --arenas -o program,state
    stop "$pid" KILL
    before=$(cksum "$file")
    prints $'libdazzle\tdead' ctr-ls -p "$pid" --arenas -o program,state
    prints 36028797018963969 ctr-get -p "$pid" misc.big
    run -1 ctr-rm -p "$pid"
    same "$(cksum "$file")" "$before"
}

@test "a process that only reads a file is not its writer" {
    needs python3
    local mode
    for mode in WRITE:live READ:dead; do
        rm -f ready
        start_writer python3 -Suc 'import mmap, os, shutil, signal, sys
file = open(shutil.copyfile(sys.argv[1], "DzlCounters-%d" % os.getpid()), "r+b")
mapping = mmap.mmap(file.fileno(), 0, access=getattr(mmap, "ACCESS_" + sys.argv[2]))
print("ready")
signal.pause()' "$CORPUS/dazzle" "${mode%:*}"
        prints "${mode#*:}" ctr-ls -f "DzlCounters-$pid" --arenas -o state
    done
}

@test "the MongoDB C driver's values are what the program did" {
    $CC -o shop "$FIXTURES/mongoc.c" -l:libmongoc-1.0.so.0 || skip "libmongoc is not installed"
    start_writer ./shop
    file=/dev/shm/mongoc-$pid
    prints $'shop\tclients.active\tgauge\t3\nshop\tclients.disposed\tcounter\t2' \
        ctr-ls -p "$pid" -o program,name,kind,value 'clients.*'
}

@test "a program has its name for a reader that may not trace it, as under countd's unit" {
    needs_root "drop a capability"
    needs setpriv
    $CC -o a-shop-with-a-long-name "$FIXTURES/mongoc.c" -l:libmongoc-1.0.so.0 ||
        skip "libmongoc is not installed"
    start_writer ./a-shop-with-a-long-name
    file=/dev/shm/mongoc-$pid
    local bare=(setpriv --bounding-set '-all,+dac_read_search,+fowner')
    run ! "${bare[@]}" readlink "/proc/$pid/exe"
    prints a-shop-with-a-long-name "${bare[@]}" ctr-ls -f "$file" --arenas -o program
}

@test "countd --foreign samples them, and keeps the total of a process that is killed" {
    $CC -o "shop$$" "$FIXTURES/mongoc.c" -l:libmongoc-1.0.so.0 || skip "libmongoc is not installed"
    start_writer "./shop$$"
    file=/dev/shm/mongoc-$pid
    start_countd --foreign -i 20ms
    eventually prints 3 ctr-get --daemon --foreign -P "shop$$" clients.active
    prints 3 ctr-get -w 1ms -p "$pid" clients.active
    for route in --direct --daemon --total; do
        run -1 ctr-get "$route" -P "shop$$" clients.active
    done
    contains "$(curl -s --unix-socket "$CTR_DIR/countd.$EUID.sock" http://localhost/metrics)" "shop$$"
    stop "$pid" KILL
    eventually sh -c '! ctr-get --daemon --foreign -P "$0" clients.active' "shop$$"
    prints 2 ctr-get --total --foreign -P "shop$$" clients.disposed
    [ -f "$file" ]
}

@test "a JVM's values are those of jstat, and its arguments stay unsaid" {
    start_jvm
    kill -STOP "$pid"
    eventually sh -c '! grep -h ^State /proc/$0/task/*/status | grep -v stopped' "$pid"
    # jstat makes up the sun.perfdata names from the header.
    expected=$(jstat -J-Djstat.showUnsupported=true -snap "$pid" | grep -E '^[^="]+=-?[0-9]+$' |
        grep -v '^sun\.perfdata\.' | tr '=' '\t' | as_series)
    [ "$(wc -l <<<"$expected")" -gt 100 ]
    prints "$expected" ctr-ls -p "$pid" -o name,value
    prints $'Idle\tlive' ctr-ls -p "$pid" --arenas -o program,state
    prints $'gauge\ncounter' ctr-ls -p "$pid" -o kind java.threads.livePeak java.threads.started
    grep -q hunter2 "$file"
    run -0 ctr-ls -p "$pid" --json
    [[ $output != *hunter2* ]]
}

@test "a jar has its own name, though its path has a space" {
    start_jvm
    stop "$pid"
    mkdir 'my apps'
    jar cfe 'my apps/shop.jar' Idle -C "$BATS_FILE_TMPDIR" Idle.class
    rm ready
    start_writer java -Xmx32m -jar 'my apps/shop.jar' some/other.jar
    file=${file%/*}/$pid
    prints shop.jar ctr-ls -p "$pid" --arenas -o program
}

@test "a pid finds a JVM whose file has been removed" {
    start_jvm
    kill -STOP "$pid"
    eventually eval "! grep -h ^State /proc/$pid/task/*/status | grep -v stopped"
    ctr-ls -p "$pid" >before
    rm "$file"
    if (: <"/proc/$pid/mem") 2>/dev/null; then
        ctr-ls -p "$pid" | diff before -
        prints "Idle	$pid	live" ctr-ls -p "$pid" --arenas -o program,pid,state
    else
        run -2 ctr-ls -p "$pid"
        contains "$output" "removed, and /proc/$pid/mem cannot be read"
    fi
}

@test "a JVM's file is read in either byte order" {
    for order in little big; do
        prints $'shop.jar\tjava.threads.started\tcounter\t6\nshop.jar\tsun.gc.used\tgauge\t-5' \
            ctr-ls -f "$CORPUS/jvm-$order" -o program,name,kind,value --exclude 'sun.rt.*'
    done
}

@test "values are added up over the file's CPUs, and twins together" {
    prints $'cache.hits\t666\nqueue.length\t-3' ctr-ls -f "$CORPUS/dazzle" -o name,value
    prints $'clients.active\t3\nstreams.egress_bytes\t60' ctr-ls -f "$CORPUS/mongoc" -o name,value
}

@test "counters past the end of libdazzle's file are reported, and the rest is read" {
    install -m 644 "$CORPUS/dazzle" full
    poke full 16 '\xff\xff\xff\xff'
    run -0 --separate-stderr ctr-get -f full cache.hits
    same "$output" 666
    run -0 ctr-ls -f full --json
    contains "$output" 4294967287
}

@test "a damaged file is refused with its cause" {
    damaged() {
        install -m 644 "$CORPUS/$1" bad
        poke bad "$2" "$3"
        refuses 2 "bad: $4" ctr-ls -f bad
    }
    damaged dazzle 4 '\0\0\0\0' 'libdazzle has not finished making it'
    damaged dazzle 4 '\0\0\1\0' 'cut short: 1344 bytes of 65536'
    damaged dazzle 8 '\0\0\0\1' 'damaged: it claims 16777216 CPUs'
    damaged mongoc 4 '\0\1' 'damaged: 2 counters do not fit'
    damaged mongoc 192 '\0\0\1' 'damaged: counter 2 lies outside the file'
    damaged mongoc 68 '\x08' 'damaged: counter 1 lies outside the file'
    damaged jvm-little 5 '\1' 'hsperfdata of version 1: only version 2 is known'
    damaged jvm-little 7 '\0' 'the JVM has not finished starting'
    damaged jvm-little 32 '\0\0\0\0' 'byte 32: the entry is damaged'
    damaged jvm-little 48 '\xff\xff\xff\xff' 'byte 32: the entry is damaged'
}

@test "--foreign finds every kind of file, and ended ones only with --all" {
    isolated 'mkdir /tmp/hsperfdata_ann
        cp dazzle /dev/shm/DzlCounters-5000001; cp dazzle /dev/shm/EggCounters-5000002
        cp mongoc /dev/shm/mongoc-5000003; cp jvm-little /tmp/hsperfdata_ann/5000004
        mkdir -p /tmp/systemd-private-1-shop.service-A/tmp/hsperfdata_bob
        cp jvm-little /tmp/systemd-private-1-shop.service-A/tmp/hsperfdata_bob/5000006
        cp jvm-little /dev/shm/5000005; cp dazzle /dev/shm/DzlCounters-copy
        ./ctr-ls --foreign || ./ctr-ls --all ||
            ./ctr-ls --arenas --foreign --all -o pid,program,state'
    same "$output" '5000001	libdazzle	dead
5000002	libdazzle	dead
5000003	mongoc	dead
5000004	shop.jar	dead
5000006	shop.jar	dead'
}

@test "what is planted among the files is named and passed over" {
    isolated 'cp mongoc /dev/shm/mongoc-5000001; mkfifo /dev/shm/mongoc-5000002
        ln -s mongoc-5000001 /dev/shm/mongoc-5000003; mkdir /dev/shm/mongoc-5000004
        cp mongoc /dev/shm/mongoc-5000005; truncate -s 1T /dev/shm/mongoc-5000005
        cp dazzle /dev/shm/mongoc-5000006
        mkdir /tmp/other; cp jvm-little /tmp/other/5000007; ln -s other /tmp/hsperfdata_link
        mkfifo /tmp/hsperfdata_fifo
        mkdir -p /tmp/other/tmp/hsperfdata_ann; cp jvm-little /tmp/other/tmp/hsperfdata_ann/5000008
        ln -s other /tmp/systemd-private-link
        ./ctr-ls --arenas --foreign --all -o pid'
    same "$output" 5000001
    same "$(sort <<<"$stderr")" 'ctr-ls: /dev/shm/mongoc-5000002: not a regular file
ctr-ls: /dev/shm/mongoc-5000003: not a regular file
ctr-ls: /dev/shm/mongoc-5000004: not a regular file
ctr-ls: /dev/shm/mongoc-5000005: larger than 4 MiB
ctr-ls: /dev/shm/mongoc-5000006: its contents are not what its name says'
}

@test "a pid finds the file of a process in a container" {
    unshare -rmpf true 2>/dev/null || skip "namespaces are not allowed"
    $CC -o shop "$FIXTURES/mongoc.c" -l:libmongoc-1.0.so.0 || skip "libmongoc is not installed"
    start_writer unshare -rmpf --kill-child sh -ec 'mount -t tmpfs none /dev/shm; exec ./shop'
    inner=$(pgrep -P "$pid")
    prints "shop	$inner	mongoc-1	live" ctr-ls -p "$inner" --arenas -o program,pid,arena,state
}

@test "a rate needs no countd --foreign, and a window says that it does" {
    start_dazzle
    start_countd -i 50ms
    sampled 12
    prints 0 ctr-get --rate -p "$pid" misc.negative
    refuses 1 'start it with --foreign' ctr-get -w 200ms -p "$pid" misc.negative
}
