#!/usr/bin/env bats
# ctr-watch on a terminal.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid; the terminal's shell expands later
load helpers
load tmux

setup() {
    common_setup
    grep -q 'define HAVE_NCURSESW' "$CTR_BUILD/config.h" || skip "built without ncursesw"
    start program web help 'Lookups served from the cache' counter Cache Hits add 1234000 tick 5 1 \
        counter Cache Misses add 9999999 help $'Time to \e[31mparse' timer Clang Parse span 2 \
        gauge Größe 日本 set 3
}

watch_in() {
    open_terminal "$1" "$2" "${4-} ctr-watch -i 100ms ${3-}"
    shows 'ctr-watch +[0-9]+/'
}

# Runs ctr-watch between two looks at the terminal's settings.
watch_and_compare() {
    open_terminal 80 24 'trap : INT; before=$(stty -g); echo earlier; '"ctr-watch -i 100ms ${1-}"'
        echo "status $?"; [ "$(stty -g)" = "$before" ] && echo restored'
}

is_restored() {
    shows "^earlier\\|.*status $1\\|restored"
    prints '0 1' terminal display -p '#{alternate_on} #{cursor_flag}'
}

@test "the screen has values, rates, p99s, sparklines and the selected row's help" {
    watch_in 100 24
    shows 'web +cache.hits +1,2[0-9,]{6} +[0-9.]+ +[▁▂▃▄▅▆▇]{5,}\|'
    shows 'clang.parse +1 +0 +[0-9.]+m?s +▁+\|'
    shows 'größe.日本 +3 '
    shows 'cache.hits  counter of web ─+\|Lookups served from the cache\|.*/s.*█.*now'
}

@test "a timer's details have its statistics and its distribution, and its help drives nothing" {
    watch_in 100 24
    press Down j
    shows 'timer of web ─+\|Time to \\x1b\[31mparse\| +count +mean +p50.*in all +1 .*█.*└[0-9.]+m?s'
    press d
    hides 'timer of web'
}

@test "keys sort, reverse, filter and hide idle series" {
    watch_in 100 24
    press d s s
    shows 'VALUE▼.*misses.*hits.*größe.*parse'
    press r
    shows 'VALUE▲.*parse.*größe.*hits.*misses'
    press / CACHE Space q BSpace mis Enter
    shows '1/1 \(3 hidden\) +/CACHE mis.*cache.misses'
    press i
    shows 'No series passes the filter'
    press Escape
    shows '1/1 \(3 hidden\) +idle hidden.*cache.hits'
    press '?'
    shows 'reverse the order'
}

@test "long names keep the parts in which they differ" {
    local steps=() method place
    for method in GET PUT; do
        for place in orders people; do
            steps+=(label backend eu-west-1.internal.example label method "$method"
                label route "/api/v1/$place/settings/notifications/email" counter HTTP 'Upstream Requests')
        done
    done
    start program proxy "${steps[@]}"
    watch_in 80 24 '-P proxy'
    shows 'http[^|]*GET[^|]*orders[^|]*\|[^|]*GET[^|]*people[^|]*\|[^|]*PUT[^|]*orders[^|]*\|[^|]*PUT[^|]*people'
}

@test "the heading says whether P99 is of all time or of the window" {
    watch_in 100 24
    shows 'RATE +P99 EVER +HISTORY'
    terminal respawn-pane -k ctr-watch -i 100ms -w 1s --direct
    shows 'over the last.*RATE +P99 +HISTORY'
}

@test "a derived series has a row and a sparkline" {
    watch_in 100 24 "-x 'share = cache.hits / (cache.hits + cache.misses)'"
    shows '1/1.*web +share +0\.1[0-9]* +[▁▂▃▄▅▆▇]{3,}\|'
}

@test "the history zooms out, moves back, and returns to now" {
    start_countd -i 20ms
    sampled 200
    watch_in 100 24 cache.hits
    press '<'
    shows 'history by 100ms.*█.*[0-9]{2}:[0-9]{2}:[0-9]{2}\|q quit'
    press '>' z
    shows 'history by 1s.*/s .*█.*now\|'
    press z Left
    shows 'history by 10s.*countd: .* is outside'
    press n
    hides 'history by'
}

@test "a pause holds the screen still" {
    watch_in 100 24
    press p
    shows PAUSED
    paused=$(screen_text)
    from=$(ctr-get cache.hits)
    eventually sh -c '[ "$(ctr-get cache.hits)" -gt $(($0 + 60)) ]' "$from"
    same "$(screen_text)" "$paused"
    press Space
    hides PAUSED
}

@test "the list scrolls, and the selection stays on its row as programs come and go" {
    start program zoo many 200
    watch_in 80 24
    press End
    shows ' 204/204 .*many.c99 +99 '
    press PPage Home Down
    shows ' 2/204 .*─ cache.misses'
    start program apple counter A B
    shows ' 3/205 .*apple +a.b.*─ cache.misses'
    stop "$pid"
    shows ' 2/204 .*─ cache.misses'
}

@test "it follows the terminal through any size" {
    watch_in 100 24
    press j j
    for size in 1x1 2x40 9x3 300x2 11x9 300x90; do
        terminal resize-window -x "${size%x*}" -y "${size#*x}"
        press '?' '?' k j
    done
    terminal resize-window -x 34 -y 10
    shows '\|NAME +VALUE +RATE\|cache.hits +1,2[0-9,]{6} +[0-9.]+\|'
    terminal resize-window -x 100 -y 24
    shows 'PROGRAM +NAME +VALUE +RATE +P99 EVER +HISTORY'
}

@test "outside a UTF-8 locale the screen is ASCII" {
    watch_in 80 24 '' LC_ALL=C
    shows 'cache.hits +1,2[0-9,]{6} +[0-9.]+ +[-_.,:=*#]{3,}\|.*gr\?\?e.\?\? '
    run -1 env LC_ALL=C grep '[^ -~]' <<<"$(screen_text)"
}

@test "sparklines start out filled from countd" {
    start_countd -i 20ms
    sampled 50
    # It is paused before it can take a second sample of its own.
    open_terminal 100 24 'read -r; ctr-watch -i 100ms cache.hits'
    press Enter p
    shows 'PAUSED.*cache.hits +1,2[0-9,]{6} +[0-9.]*( *[▁▂▃▄▅▆▇]){5,} *\|'
}

@test "the terminal is restored after q, and after a signal" {
    for ending in q:0 C-c:130 TERM:143; do
        watch_and_compare
        shows cache.hits
        case ${ending%:*} in
        TERM) kill "$(pgrep -P "$(terminal display -p '#{pane_pid}')" -x ctr-watch)" ;;
        *) press "${ending%:*}" ;;
        esac
        is_restored "${ending#*:}"
    done
}

@test "it ends when its terminal goes, even if no signal says so" {
    watch_in 80 24 '; echo $? >status' 'trap "" HUP; setsid --wait'
    terminal kill-server
    eventually test -s status
    same "$(<status)" 129
}

@test "trouble restores the terminal, and its message stays" {
    ctr-ls --json >saved.json
    watch_and_compare '-f saved.json'
    shows cache.hits
    rm saved.json
    is_restored 2
    shows 'ctr-watch: saved.json: no such file'
}

@test "a count leaves the last sample as a table" {
    watch_and_compare '-c 2 cache.misses'
    is_restored 0
    shows 'TIME +PROGRAM +NAME +VALUE +RATE\|[^|]*web +cache.misses +9,999,999 +0\|status'
}

@test "a terminal that can have no screen gets a table of lines" {
    open_terminal 100 24 'for TERM in dumb unknown; do ctr-watch -i 10ms -c 2 cache.misses; done'
    shows '^(TIME +PROGRAM +NAME +VALUE +RATE\|([^|]*cache.misses +9,999,999 +0\|){2}){2}'
}

@test "a table loses what is least needed on a narrow terminal, unless columns are named" {
    start program api timer Clang Parse observe 7 help "$(printf 'word %.0s' {1..30})" counter A B
    open_terminal 120 10 'ctr-ls -P api; stty cols 56; ctr-ls -P api; echo end'
    shows 'P50 +P99 +MAX +HELP\|api[^|]*word[^|]*\.\.\.\|api[^|]*\|PROGRAM[^|]*VALUE +P99\|.*end'
    terminal respawn-pane -k bash -c 'stty cols 56; ctr-ls -P api -o +min; read -r'
    shows 'HELP.*MIN.*(word ){8}'
}
