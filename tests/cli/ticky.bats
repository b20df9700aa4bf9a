#!/usr/bin/env bats
# GHC's ticky-ticky reports.
load helpers

REPORT=$SOURCE/tests/fixtures/foreign/sort.ticky

# with_row ROW: the report, with one more closure.
with_row() {
    sed "/^-----/a\\$1" "$REPORT"
}

@test "a ticky report's global counters are those that grep finds" {
    expected=$(grep -E '^ *[0-9]+ [A-Z][A-Za-z0-9_]*$' "$REPORT" |
        awk '{ print "ticky." tolower($2) "\t" $1 }' | LC_ALL=C sort)
    same "$(wc -l <<<"$expected")" 5
    prints "$expected" ctr-ls -f "$REPORT" -o name,value --exclude 'ticky.closure.*'
    prints $'sort\texited' ctr-ls -f "$REPORT" --arenas -o program,state
}

@test "closures are labelled without their uniques, and added up" {
    prints 'ticky.closure.entries{closure=":Main.main",type="fun"}	1
ticky.closure.entries{closure="Sort.go",type="fun"}	1000
ticky.closure.entries{closure="Sort.merge",type="fun"}	4000
ticky.closure.entries{closure="Sort.sat_s4e",type="thk,se"}	200' \
        ctr-ls -f "$REPORT" -o name,value ticky.closure.entries
    prints 4000 ctr-get -f "$REPORT" 'ticky.closure.alloc{closure="Sort.go"}'
    prints 5200 ctr-get -f "$REPORT" ticky.closure.allocd
}

@test "numbers that fill a ticky report's columns are parted, or refused" {
    closure() { ctr-get -f - 'ticky.closure.'{entries,alloc,allocd}'{closure="M.f"}' | xargs; }
    row() { with_row "$(printf '%11s%11s%11s   1 i M.f{v r1} (fun)' "$@")"; }

    same "$(row 21891 12345678901 5 | closure)" '21891 12345678901 5'
    same "$(row 7 1234567890123 5 | closure)" '7 1234567890123 5'
    same "$(row 1234567890123 8 98765432109 | closure)" '1234567890123 8 98765432109'
    same "$(row 11111111111 22222222222 5 | closure)" '11111111111 22222222222 5'
    row 11111111111 222222222222 5 >wide.ticky
    refuses 2 'wide.ticky: line 12: two numbers run together' ctr-ls -f wide.ticky
}

@test "a ticky report reads the same after an editor or a paste" {
    expected=$(ctr-ls -f "$REPORT")
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$REPORT"; } >windows.txt
    { echo 'From the nightly run:' && sed 's/^ *//; s/  */\t/g; G' "$REPORT"; } >pasted.txt
    prints "$expected" ctr-ls -f windows.txt
    prints "$expected" ctr-ls -f pasted.txt
}

@test "a broken ticky report is refused, naming the place" {
    head -n 5 "$REPORT" >a.ticky
    head -n 13 "$REPORT" >b.ticky
    sed 's/ 3100 /3,100 /' "$REPORT" >c.ticky
    with_row '  12  many  0  0  f' >d.ticky
    refuses 2 'a.ticky: not a whole ticky report: the table of closures' ctr-ls -f a.ticky
    refuses 2 'b.ticky: not a whole ticky report: the global counters' ctr-ls -f b.ticky
    refuses 2 'c.ticky: line 19: expected a whole number and a name' ctr-ls -f c.ticky
    refuses 2 "d.ticky: line 12: a closure's row must start with four" ctr-ls -f d.ticky
}

@test "directories of ticky reports add up and compare" {
    mkdir old new
    cp "$REPORT" old/small.ticky
    cp "$REPORT" old/large.ticky
    cp "$REPORT" new/small.ticky
    sed 's/100000 ALLOC/112000 ALLOC/; s/{v r1a}/{v r9z}/' "$REPORT" >new/large.ticky
    prints $'sort\t212000' ctr-ls -f new --sum -o program,value ticky.alloc_heap_tot
    prints $'sort\tticky.alloc_heap_tot\t200000\t212000\t12000\t6' ctr-diff old new
    run -0 ctr-diff --limit 'ticky.alloc_heap_tot<=+7%' old new
    run -1 ctr-diff --limit 'ticky.alloc_heap_tot<=+5%' old new
}
