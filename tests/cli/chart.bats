#!/usr/bin/env bats
# ctr-get's charts, and its steps of whole days. tests/programs/long-history.c tells the story.
# shellcheck disable=SC2154 # bats sets $stderr

load helpers

setup_file() {
    # A year, up to 2025-06-01T12:00Z.
    "$CTR_BUILD/tests/programs/long-history" "$BATS_FILE_TMPDIR/store" 1748779200 8700 60 3600
}

history() {
    ctr-get -f "$BATS_FILE_TMPDIR/store" --history "$@"
}

# chart ARGUMENT...: draws chart.svg, and lists its text in the file "words".
chart() {
    needs xmllint
    history --format svg "$@" >chart.svg
    xmllint --xpath '//*[local-name() = "text"]/text()' chart.svg >words
}

count() {
    xmllint --xpath "count($1)" chart.svg
}

# has WORDS...: each is the whole of some text.
has() {
    local each
    for each; do
        grep -qxF -- "$each" words || same "$(cat words)" "$each"
    done
}

@test "a chart has axes with units and local times, and a legend" {
    TZ=Asia/Tokyo chart -w 1h --rate --by route http.requests
    has 0 100/s 300/s 20:10 20:50 '2025-06-01 20:00:00 JST to 2025-06-01 21:00:00 JST'
    same "$(grep -c '^http.requests, route=/r' words)" 12
    same "$(grep -o 'stroke="#[0-9a-f]*" stroke-width' chart.svg | sort -u | wc -l)" 12

    chart -w 1h pool.queued http.time:p99
    has 80 5ms pool.queued http.time:p99
}

@test "a year's chart has months, its gap, and a gauge's band" {
    TZ=UTC chart pool.queued
    has 'Jan 2025' 'shop: deploy 1.0'
    same "$(count '//*[local-name() = "rect"][starts-with(., "no samples for 15")]')" 1
    same "$(count '//*[@fill-opacity = "0.2"]')" 2
    # The curve is in two pieces too.
    same "$(grep '<title>pool.queued' chart.svg | grep -o M | wc -l)" 2
}

@test "labels and marks that hold markup stay text" {
    start_countd -i 20ms
    start program '<p>' label route $'</text><script>x</script>&\xff\x01' counter HTTP Requests add 1
    ctr-put mark '<a href="x">]]>'
    eventually ctr-get --history --rate -w 100ms http.requests
    needs xmllint
    ctr-get --history --format svg --step 20ms --by route http.requests >chart.svg

    same "$(count '//*[local-name() = "script" or local-name() = "a" or local-name() = "p"]')" 0
    xmllint --xpath 'string(/)' chart.svg >words
    contains "$(cat words)" 'route=</text><script>x</script>&\xff\x01'
    contains "$(cat words)" 'shell: <a href="x">]]>'
}

@test "a chart says what it leaves out, and what the answer lacked" {
    chart -w 1h --by route http.requests http.requests http.requests
    contains "$(cat words)" "Lower series that are not drawn: 12."
    chart -w 800d pool.queued
    contains "$(cat words)" "Warning: countd's history covers only"
    refuses 2 "add --history" ctr-get --format svg pool.queued
}

@test "a deploy that ctr-put marked is on the history of any program" {
    start_countd -i 20ms
    start program web counter Cache Hits add 1
    eventually ctr-get --history cache.hits
    ctr-put mark 'deploy 2'

    run -0 --separate-stderr ctr-get --history --step 20ms -P web cache.hits
    contains "$stderr" "shell: deploy 2"
    run -0 ctr-get --history --step 20ms --format table cache.hits
    contains "$output" "shell: deploy 2"
    contains "$output" "^"
}

# days ZONE SINCE UNTIL: the times at which countd's days end, for an asker in that zone.
days() {
    TZ=$1 ctr-get --history --step 1d --since "$2" --until "$3" pool.queued | cut -c6-13 | xargs
}

@test "steps of a day end at the asker's midnight, as the clocks change" {
    cp "$BATS_FILE_TMPDIR/store" store
    TZ=Asia/Tokyo start_countd --store store

    prints '03-28T23 03-29T23 03-30T22 03-31T22' days Europe/Paris 2025-03-29 2025-04-01
    prints '11-02T04 11-03T04 11-04T05 11-05T05' days America/New_York 2024-11-02 2024-11-05
    prints '03-29T00 03-30T00 03-31T00' days UTC 2025-03-29 2025-03-31
    prints '03-28T23 03-29T23' days :/usr/share/zoneinfo/Europe/Paris 2025-03-29 2025-03-30
    # Here 8 September had no midnight.
    prints '09-07T04 09-08T04 09-09T03' days America/Santiago 2024-09-07 2024-09-09
}
