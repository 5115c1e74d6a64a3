# shellcheck shell=bash
# The files that a sweep reads, and the fingerprint that tells it from any other sweep.
# shellcheck disable=SC2154 # The parts share their variables.

# The path of the workload file that CONF names, if it names one.
workload_of_conf() {
    local path
    ((${#conf[@]} > 0)) || return 0
    path=$(LC_ALL=C sed -nE 's/^(\xef\xbb\xbf)?\s*workload[-_]file\s*=?\s*//Ip' -- "${conf[0]}" |
        sed -E -e "s/^(['\"])(.*)\\1\\s*(#.*)?\$/\\2/" -e t -e 's/\s*(#.*)?$//' | tail -n 1)
    [[ -z $path || $path == /* ]] || path=$(folder_of "${conf[0]}")$path
    echo "$path"
}

# Whether CONF may bring other settings files with it.
conf_reads_others() {
    ((${#conf[@]} > 0)) &&
        { [[ ${conf[0]##*/} == postgresql.conf ]] || grep -qiE '^\s*include' -- "${conf[0]}"; }
}

# With its last slash, or nothing.
folder_of() { echo "${1%"${1##*/}"}"; }

# The files that the runs read, once each. A machine's may be followed by :KEY=VALUE.
input_files() {
    local word file
    printf '%s\n' "${variants[@]}" "${run_options[@]}" "$(workload_of_conf)" | sort -u | while read -r word; do
        for file in "$word" "${word#*=}" "${word%:*}" "$(word=${word#*=} && echo "${word%:*}")"; do
            if [[ -f $file && ! $file -ef $output ]]; then echo "$file"; fi
        done
    done | LC_ALL=C sort -u
}

# Everything that decides what a row means. The number of repeats does not, so it may grow.
fingerprint() {
    local file
    {
        printf '%s\0' "${client_counts[*]}" "$first_seed" "${variants[@]}" "${run_options[@]}"
        cat -- "$pgcontend" "${conf[@]}"
        if conf_reads_others; then "$pgcontend" settings "${conf[0]}" 2>/dev/null || true; fi
        input_files | while read -r file; do cat -- "$file"; done
    } | sha256sum | cut -c 1-12
}
