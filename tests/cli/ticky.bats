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
ticky.closure.entries{closure="Sort.sat",type="thk,se"}	200' \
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

# labels_of ROW-END: the labels that a row with no arguments, and this last column, is given.
labels_of() {
    with_row "$(printf '%11d%11d%11d   0 %20s %s' 987 0 0 '' "$1")" |
        ctr-ls -f - -o name,value ticky.closure.entries | sed -n 's/^[^{]*\(.*\)\t987$/\1/p'
}

# shellcheck disable=SC2016 # the dollars are GHC's
@test "names that GHC made up lose their uniques, and each type is read" {
    prints '{closure="Main.sat",type="thk"}' labels_of 'sat_s4OO{v} (Main) (thk) in r2U'
    prints '{closure="Main.$j",type="LNE"}' labels_of '$j_s5Ab{v} (Main) (LNE) in r2U'
    prints '{closure="Main.main2_sat",type="fun"}' labels_of 'main2_sat_s7qL{v} (Main) (fun) in s7'
    prints '{closure="Main.go_step",type="fun"}' labels_of 'go_step{v s2Yy} (Main) (fun) in rhD'
    prints '{closure="LNE.go",type="fun"}' labels_of 'go{v s2Yy} (LNE) (fun)'
    prints '{closure="Main.sat",type="con"}' labels_of 'sat_s2Z{v} (Main) (con: GHC.Types.I#) in r2'
    prints '{closure="Main.sat",type="con"}' \
        labels_of 'sat_s2YM{v} (Main) (con: GHC.Types.:{(w) d 66}) in s2YG'
}

@test "a Windows command line gives the program's own name" {
    sed "1s/.*/'C:\\\\work\\\\app.exe' +RTS '-r'/" "$REPORT" >app.ticky
    prints app.exe ctr-ls -f app.ticky --arenas -o program
}

@test "the wider table of a newer GHC is read, with its rows of inferred tags" {
    row() { printf '%11s%12s%12s %3s %-60s %s\n' "$@"; }
    {
        printf '%11s%12s%12s  %-63s %s\n' Entries Alloc "Alloc'd" 'Non-void Arguments' 'STG Name'
        row 7 123456789012 5 2 'i>' 'M.f{v r1} (fun,se)'
        row 40 0 0 0 infer 'xs{v s3c} (M) at M.hs:3:1 in xs'
        printf '*****\n 1 ALLOC_HEAP_ctr\n'
    } >new.ticky
    prints 123456789012 ctr-get -f new.ticky 'ticky.closure.alloc{closure="M.f",type="fun,se"}'
    prints 40 ctr-get -f new.ticky 'ticky.closure.entries{closure="M.xs",type="infer"}'
}

@test "an empty type is no label, and an endless one is cut" {
    prints '{closure="M.f"}' labels_of 'M.f{v r1} ()'
    long=$(printf 'x%.0s' {1..255})
    prints "{closure=\"M.f\",type=\"$long\"}" labels_of "M.f{v r1} ($long$long)"
}
