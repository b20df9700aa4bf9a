#!/usr/bin/env bats
# What ctr-diff names as the cause of a breach, where counts are by function.
# shellcheck disable=SC2154

load helpers
load profile

# side FILE ITEM...: each is FUNCTION=INSTRUCTIONS, or CALLER/FUNCTION=CALLS.
side() {
    local each name
    for each in "${@:2}"; do
        name=${each%=*}
        if [[ $name == */* ]]; then
            echo "app 1 work.calls{caller=\"${name%/*}\",function=\"${name#*/}\"} counter ${each#*=}"
        else
            echo "app 1 work.instructions{function=\"$name\"} counter ${each#*=}"
        fi
    done >"$1"
}

causes_are() {
    run -1 --separate-stderr ctr-diff --limit 'sum(work.instructions)<=+0' before after
    same "${stderr#*; }" "$1"
}

@test "helpers that are only called more lead to the function that calls them more" {
    side before main=10 loop=100 mid=200 leaf=1000 main/loop=1 loop/mid=10 mid/leaf=100
    side after main=10 loop=150 mid=600 leaf=3000 main/loop=1 loop/mid=30 mid/leaf=300
    causes_are 'mostly function="loop" (+2450) through leaf'
}

@test "a function that does more in each call is the cause, though it is called a little more too" {
    side before main=10 leaf=1000 main/leaf=100
    side after main=10 leaf=5050 main/leaf=101
    causes_are 'mostly function="leaf" (+4040)'
}

@test "a helper that is called far more, and with more to do, is named with its caller" {
    side before main=10 move=10 main/move=1
    side after main=10 move=90000 main/move=100
    causes_are 'mostly function="move" (+89000) called from main'
}

@test "calls that became more but smaller are no cause" {
    side before main=10 copy=10000 real=100 main/copy=10 main/real=1
    side after main=10 copy=10000 real=400 main/copy=1000 main/real=1
    causes_are 'mostly function="real" (+300)'
}

@test "nor is a function that was renamed, split in three, or inlined at some of its calls" {
    side before main=10 old=9000 whole=6000 small=4000 real=100 main/{old,whole,real}=1 main/small=40
    side after main=3010 new=9000 a=3000 b=2000 c=1000 small=1000 real=400 main/{new,a,b,real}=1 b/c=5 \
        main/small=10
    causes_are 'mostly function="real" (+300)'
}

@test "a new name, a plain split and plain inlining are seen through with no calls counted" {
    side before old=9000 whole=6000 outer=10 inner=2000 real=100
    side after new=9010 whole=1000 piece=5000 outer=2010 real=400
    causes_are 'mostly function="real" (+300)'
}

@test "a new function is named with the one that calls it, and recursion ends" {
    side before main=10 a=100 b=100 main/a=1 a/b=10 b/a=9
    side after main=10 a=100 b=110 check=500 leaf=2000 main/a=1 a/b=10 b/a=9 b/check=10 check/leaf=50
    causes_are 'mostly function="b" (+2510) through check'
}

@test "--allocations alone names the caller of a wrapper" {
    use_heap_library
    for each in '' COPIES; do
        $CC -O2 -fno-builtin ${each:+"-D$each"} -o app "$SOURCE/tests/programs/gated.c"
        ctr-run --allocations --save "${each:-plain}.json" ./app >/dev/null
    done
    refuses 1 'mostly function="xmalloc" (+4000) called from keep' \
        ctr-diff --limit 'sum(heap.allocations)<=+5%' plain.json COPIES.json
    for count in 10 90; do
        $CC -O0 -o app -xc - <<END
#include <stdlib.h>
void *xmalloc(void) { return malloc(1); }
void same(void) { xmalloc(); }
void grown(void) { for (int i = 0; i < $count; i++) xmalloc(); }
int main(void) { same(), grown(); }
END
        ctr-run --allocations --save $count.json ./app
    done
    refuses 1 'mostly function="grown" (+80) through xmalloc' \
        ctr-diff --limit 'sum(heap.bytes)<=+5%' 10.json 90.json
}
