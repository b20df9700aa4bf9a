# shellcheck shell=bash
# What the library costs a program that never counts: time to start and exit, and room.
. "$(dirname "$0")/lib.sh"

# program NAME FLAG...: an empty program with the definitions on standard input.
program() {
    { echo '#include <libcounter.h>' && cat && echo 'int main(void) { return 0; }'; } >"$1.c"
    cc "${include[@]}" -o "$1" "$1.c" -Wl,--no-as-needed "${@:2}"
}

counters() {
    for i in {1..100}; do
        echo "CTR_DEFINE_COUNTER(c$i, \"Bench\", \"Counter $i\", \"Events of kind $i\");"
    done
}

# room COMMAND...: the KiB that the command's arena takes.
room() {
    mkdir "$shared/room"
    CTR_DIR=$shared/room CTR_KEEP=1 CTR_STRIPES=256 "$@"
    du -k "$shared"/room/ctr.* | cut -f1
    rm -r "$shared/room"
}

echo 'int nothing(void) { return 0; }' | cc -shared -fPIC -o libnothing.so -xc -
program empty </dev/null
program loading -L. "-Wl,-rpath,$scratch" -lnothing </dev/null
counters | program counting "${link_shared[@]}"
{ counters && echo 'CTR_DEFINE_TIMER(t, "Bench", "Timer", "");'; } | program timing "${link_shared[@]}"

race 1500 empty ::: loading ::: counting ::: timing
figure "an empty program" "${wall[0]}" ms
figure "with an empty library" "${wall[1]}" ms
figure "with libcounter and 100 counters" "${wall[2]}" ms
target "their difference / the empty program" "100 * (${wall[2]} - ${wall[1]}) / ${wall[0]}" '<=' 20 %
target "a timer adds" "${wall[3]} - ${wall[2]}" '<=' 0.5 ms

compile define
target "100 counters on 256 stripes" "$(room counting) / 1024" '<=' 1.25 MiB
target "20 histograms on 2 of those stripes add" \
    "($(room define 100 20 exit) - $(room define 100 0 exit)) / 1024" '<=' 1 MiB

for _ in {1..15}; do
    define 10000 0 time >>few
    define 100000 0 time >>many
done
few=$(sort -g few | sed -n 8p) many=$(sort -g many | sed -n 8p)
figure "defining 100,000 series" "$many" ms
target "defining 100,000 / 10,000" "$many / $few" '<=' 13
