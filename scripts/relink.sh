# shellcheck shell=bash
# shellcheck disable=SC2154 # common.sh sets root.

# relink BUILD FILE SOURCE FOLDER [FLAG]...: makes FOLDER/pgcontend from BUILD's objects, with SOURCE
# in place of the simulated kernel's FILE. The flags go to its compilation and to the link.
relink() {
    local build=$1 file=$2 source=$3 folder=$4 flags=${*:5}
    local inside=${file#src/} kernel=src/libsimulated_kernel.a object objects compile link
    object=$kernel.p/${inside//\//_}.o
    compile=$(ninja -C "$build" -t commands -s "$object")
    objects=$(ninja -C "$build" -t commands -s $kernel)
    objects=${objects##*"$kernel "}
    link=$(ninja -C "$build" -t commands -s tools/pgcontend)
    link=${link/$kernel/${objects/$object/${folder@Q}/replacement.o}}
    (
        cd "$build" || exit
        # A changed source may leave a variable unused.
        eval "${compile%% -MD *} -w $flags -iquote ${root@Q}/${file%/*} -c ${source@Q} -o ${folder@Q}/replacement.o"
        eval "${link/-o tools\/pgcontend/-o ${folder@Q}/pgcontend} $flags"
    )
}
