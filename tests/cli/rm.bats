#!/usr/bin/env bats
# ctr-rm.
# shellcheck disable=SC2154 # the helpers set $pid, and bats $stderr

load helpers

# Leaves a live arena, whose pid is $pid; a dead one, whose pid is $dead; and a kept one.
three_arenas() {
    CTR_PROGRAM=kept CTR_KEEP=1 play counter a b
    CTR_PROGRAM=dead start counter a b
    dead=$pid
    stop "$dead" KILL
    CTR_PROGRAM=live start counter a b
}

left() {
    same "$(ctr-ls --arenas -a -o PROGRAM 2>/dev/null | xargs)" "$1"
}

@test "it removes every ended arena, and no live one even if that is stopped" {
    three_arenas
    kill -STOP "$pid"
    prints "" ctr-rm
    left live
    prints "" ctr-rm
}

@test "a dry run prints what --verbose then removes" {
    three_arenas
    local expected
    expected=$(ctr-rm -n)
    same "$(sort <<<"$expected")" "$(ls "$CTR_DIR"/ctr.{dead,kept}.*)"
    left "dead kept live"
    prints "$expected" ctr-rm -v
    left live
}

@test "it chooses by program and by pid" {
    three_arenas
    ctr-rm -P 'k*'
    left "dead live"
    refuses 1 "no ended arena matches" ctr-rm -P live
    refuses 1 "no ended arena matches" ctr-rm -P other -p "$dead"
    ctr-rm -p "$dead"
    left live
    refuses 1 "no ended arena matches" ctr-rm -p "$dead"
}

@test "it takes names and paths, and goes on past a live one" {
    three_arenas
    refuses 2 "the arena is live" ctr-rm "$CTR_DIR"/ctr.live.* "$CTR_DIR"/ctr.kept.* \
        "$(ctr-ls --arenas -p "$dead" -o ARENA)"
    refuses 2 "the arena is live" ctr-rm -p "$pid"
    left live
}

@test "a damaged arena goes only when it is named, and other files never" {
    echo junk >"$CTR_DIR/ctr.web.1.x"
    echo notes >notes
    ln -s "$PWD/notes" "$CTR_DIR/ctr.web.2.x"
    run -0 ctr-rm
    contains "$output" "ctr.web.1.x: not an arena; left alone"
    refuses 2 "not an arena" ctr-rm ./notes
    refuses 2 "symbolic link" ctr-rm ctr.web.2.x
    ctr-rm ctr.web.1.x
    prints ctr.web.2.x ls "$CTR_DIR"
    [ -s notes ]
}

@test "mistakes are named" {
    refuses 2 "use -p 4107" ctr-rm 4107
    refuses 2 "ctr.web.1.x: " ctr-rm ctr.web.1.x
    refuses 2 "cannot go with" ctr-rm -P web ctr.web.1.x
}

@test "a lasting arena goes only when it or its program is named" {
    ctr-put -P one add a.b
    ctr-put -P two add a.b
    ctr-put -P three add a.b
    prints "" ctr-rm -v
    left "one three two"
    ctr-rm -P one
    ctr-rm "$(ctr-ls --arenas -P two -o ARENA)"
    left three
    ctr-put -P one add a.b 5
    prints 5 ctr-get -P one a.b
}

@test "a lasting arena stays while a running program writes to it" {
    start program web value pool load set 1
    refuses 2 "a running program is writing" ctr-rm -P web
    stop "$pid"
    ctr-rm -P web
    left ""
}
