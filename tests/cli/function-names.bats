#!/usr/bin/env bats
# A function has one name in every build, and selectors take it as it is in the source.

load helpers
load profile

@test "a selector takes a C++ name as it is in the source, with or without its parameters" {
    printf 'app\t1\theap.bytes{function="%s"}\tcounter\t%s\t-\n' _ZN4tree6insertEjPKc 1 _ZN4tree6insertEd 10 \
        _ZN4tree5eraseEj 100 f 1000 >out.json
    prints 1 counted heap.bytes _ZN4tree6insertEjPKc
    prints 1 counted heap.bytes 'tree::insert(unsigned int, char const*)'
    prints 11 counted heap.bytes tree::insert
    prints 111 ctr-get -f out.json 'heap.bytes{function~"tree::*"}'
    prints 1100 ctr-get -f out.json 'heap.bytes{function!="tree::insert"}'
    run -1 counted heap.bytes float
    ctr-diff --limit 'heap.bytes{function="tree::erase"}==100' out.json out.json
}
