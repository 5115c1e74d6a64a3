# shellcheck shell=bash
# Copies of the program and its inputs on other hosts.
# shellcheck disable=SC2034,SC2154 # The parts share their variables.

bundle=''            # The folder of copies, with one name on every host. Empty without --hosts.
supplied=()          # The logins that have it.
declare -A copies=() # Each file's path inside it.
moves=''             # Each new folder and the old, so that a row can have the user's own paths.

# Copies the program and its input files into a folder, and sends that to each of the hosts. All
# then run the very program that the fingerprint covers.
supply_hosts() {
    local file folder login parent=$output.sweep-files
    bundle=.pgcontend-sweep-$(echo "$HOSTNAME $(readlink -f "$output")" | sha256sum | cut -c 1-12)
    rm -rf "$parent"
    mkdir -p "$parent/$bundle/.program"
    cp -- "$pgcontend" "$parent/$bundle/.program/pgcontend"
    while read -r file; do
        [[ -n $file ]] || continue
        folder= # A bare name stays as it is, since it may be that of something built in.
        if [[ $file == */* ]]; then
            folder=.input-${#copies[@]}/
            moves+=$folder$'\n'$(folder_of "$file")$'\n'
        fi
        copies[$file]=$folder${file##*/}
        mkdir -p "$parent/$bundle/$folder"
        cp -- "$file" "$parent/$bundle/${copies[$file]}"
    done < <({ input_files && printf '%s\n' "${conf[@]}"; } | LC_ALL=C sort -u)

    for login in "${hosts[@]#*/}"; do
        [[ $login != : ]] || continue
        tar -c -C "$parent" "$bundle" | ssh "$login" tar -x -o -f - 9>&- ||
            { say "could not copy the sweep's files to $login" && exit 1; }
        supplied+=("$login")
        ssh "$login" "$bundle/.program/pgcontend" --version </dev/null >/dev/null 9>&- ||
            { say "this pgcontend does not run on $login, which needs the same libraries" && exit 1; }
    done
}

# Rewrites `arguments` to name the copies.
use_copies() {
    local index word key
    for index in "${!arguments[@]}"; do
        word=${arguments[index]} key=
        if [[ ${arguments[index - 1]} == --set ]]; then key=${word%%=*}= word=${word#*=}; fi
        if [[ -n ${copies[${word:-/}]:-} ]]; then
            arguments[index]=$key${copies[$word]}
        elif [[ $word == ?*:* && -n ${copies[${word%:*}]:-} ]]; then
            arguments[index]=$key${copies[${word%:*}]}:${word##*:}
        fi
    done
}

remove_copies() {
    local login
    for login in "${supplied[@]}"; do
        # shellcheck disable=SC2029 # The name is this side's.
        ssh "$login" rm -rf "$bundle" </dev/null 9>&- || say "could not remove $bundle from $login"
    done
    rm -rf "$output.sweep-files"
}
