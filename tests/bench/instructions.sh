# shellcheck shell=bash
# ctr-gate on zlib's example enough.c, against what it cannot do without: building both sides, and
# running each twice under callgrind. Wall time, the median of 3 rounds. A breach takes a third pair.
. "$(dirname "$0")/lib.sh"

enough=/usr/share/doc/zlib1g-dev/examples/enough.c
have valgrind valgrind && have git git || exit 0
if [ ! -e $enough ] || [ ! -e "$build/.libs/libcounter-heap.so" ]; then
    skipped 'it needs the examples of zlib1g-dev, and libcounter-heap'
    exit
fi

git init -q project
cd project
cp $enough .
echo -O2 >flags
git add .
git -c user.name=bench -c user.email=bench@localhost commit -qm base
# shellcheck disable=SC2016 # the build's shell expands it
make='cc $(cat flags) -g -o enough enough.c'
benchmark='./enough 100 8 13'

# compare FLAGS STATUS WHAT: the working tree has these flags, and the gate must give that status.
compare() {
    local profile="valgrind -q --tool=callgrind --callgrind-out-file=../profile $benchmark"
    echo "$1" >flags
    race 3 sh -c "'$top/scripts/ctr-gate' --base HEAD --build '$make' $benchmark 2>&1; [ \$? = $2 ]" \
        ::: sh -c "for flags in -O2 '$1'; do cc \$flags -g -o enough enough.c && $profile && $profile; done"
    target "ctr-gate / builds and 4 runs, $3" "${wall[0]} / ${wall[1]}" '<=' 1.5
}

compare '-O2 -DNOTHING' 0 'on a pass'
compare -O0 1 'on a breach'
