#!/usr/bin/env bats
# An alert that cries wolf gets turned off: nothing that a healthy service does may set one off.
# shellcheck disable=SC2154,SC2016 # the helpers set $pid and $epoch; awk expands later
load helpers
load countd
load history
load manual
load reboot
load relay

# A week of a service that is well. It is idle at night, is deployed each noon, has a worker killed
# each afternoon, and its machine is rebooted on two nights. countd is restarted each morning.
healthy_week() {
    script $((8 * 86400)) 'day = int(t / 86400); s = t % 86400
        if (day % 3 == 2 && s == 7200) { say("web#" day " exit"); say("df exit"); say("countd stop") }
        if (day % 3 == 2 && s == 7410) say("countd start")
        if (day % 3 == 2 && s >= 7200 && s < 7410) continue
        if (s == 33000) say("countd stop"); if (s == 33020) say("countd start")
        if (s == 43190) say("web#" day " exit")
        if (s == 54000) say("web#worker die")
        if (t % 30) continue
        web = "web#" (day + (s >= 43190))
        say("df set disk.used " 40 + int(s / 8640)); say("backup set backup.last_success " epoch + day * 86400)
        say(web " add http.requests{code=200} 0"); say(web " open http.time 0")
        if (s < 21600) continue
        say(web " add http.requests{code=200} " 2000 + int(rand() * 1000)); say(web " spans http.time " 2 + int(rand() * 40) " 2500")
        if (rand() < 0.1) say(web " add http.requests{code=503} 1")
        if (s == 50010) say(web " open http.time 1")
        if (s == 53970) say("web#worker open http.time 2")'
}

@test "the manual's alerts print nothing through a week of a healthy service" {
    begin_ago $((8 * 86400 + 600))
    healthy_week | serve_history
    local page=$SOURCE/man/ctr-check.1 times tutorial disk backup second
    sed -n '/^# rules/,/^\.Ed/p' "$page" | sed '$d' >rules
    (($(wc -l <rules) > 3))
    tutorial=$(examples <(sed -n '/^\.Ss Mail me/,/^\.Ed/p' "$SOURCE/man/libcounter.7") | sed 's/^ctr-check//')
    disk=$(sed -n 's/^0 \* \* \* \* ctr-check//p' "$page" | tr -d '\n')
    backup=$(sed -n 's/^0 \* \* \* \* .*ctr-check//p' "$SOURCE/man/ctr-put.1")
    [[ $tutorial && $disk && $backup ]]
    # Each hour, and as cron would around all that happens.
    times=$(for day in 1 2 3 4 5 6 7; do
        for second in $(seq 3600 7200 86000) 7500 7800 21900 33300 43200 43500 50100 54000 54300; do
            echo $((day * 86400 + second))
        done
    done)
    for second in $times; do
        at "$second" -P web -w 5m --for 10m --state seen --conditions rules
        at "$second" -P web -w 5m --conditions rules
        eval "at $second $tutorial"
        eval "at $second $disk"
        eval "ctr-check --at @$((epoch + second)) $backup"
    done >mails 2>&1 || true
    same "$(head -n 5 mails)" ''
}

@test "a real countd's restart and a reboot are no trouble, and a window takes in the gap" {
    local options=(--store store -i 100ms) check=(ctr-check -w 1s 'http.errors == 0')
    start_countd "${options[@]}"
    start program web counter HTTP Errors wait add 1
    eventually "${check[@]}"
    restart_countd TERM "${options[@]}"
    quietly '' "${check[@]}"
    stop "$countd_pid"
    resume "$pid"
    stop "$pid"
    start_countd "${options[@]}"
    eventually prints 1 ctr-get --total http.errors
    eventually "${check[@]}"
    reboot_countd "${options[@]}"
    start program web counter HTTP Errors
    quietly '' "${check[@]}"
}

@test "nor is a restart of ctr-poll, or a reboot after which it starts later than countd" {
    local options=(--store store -i 20ms) check=(ctr-check -w 200ms 'errors == 0')
    start_countd "${options[@]}"
    echo 'errors_total 0' >source.prom
    spawn ctr-poll -P app -i 20ms --timeout 1m source.prom
    eventually "${check[@]}"
    stop "$pid"
    sampled
    quietly '' "${check[@]}"
    # Readers will have lost patience with this one long before the machine is back.
    spawn ctr-poll -P app -i 20ms --timeout 100ms source.prom
    eventually ctr-check --total 'up == 1'
    stop "$pid"
    eventually is_blind 'has stopped' "${check[@]}"
    reboot_countd "${options[@]}"
    quietly '' "${check[@]}"
}
