# shellcheck shell=bash
# Lists all counters of one idle JVM, by its pid, with ctr-ls and with jstat -snap, in turn. The
# times are medians of the wall time of the whole command. Most of jstat's is starting its own JVM.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

have javac default-jdk-headless || exit 0
javac -d . "$top/tests/fixtures/foreign/Idle.java"
java -Xmx32m Idle >ready &
jvm=$!
await test -s ready

race 15 ctr-ls -p "$jvm" ::: jstat -J-Djstat.showUnsupported=true -snap "$jvm"
figure "numbers in the JVM's file" "$(ctr-ls -p "$jvm" | wc -l)"
figure "ctr-ls -p of a JVM" "${wall[0]}" ms
figure "jstat -snap" "${wall[1]}" ms
target "jstat -snap / ctr-ls -p" "${wall[1]} / ${wall[0]}" '>=' 40
