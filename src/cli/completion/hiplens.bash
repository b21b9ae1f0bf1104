# shellcheck shell=bash

_hiplens() {
    local line=${COMP_LINE:0:COMP_POINT} word kept
    # Bash replaces only what follows the last = or : of the word.
    word=${line##* }
    kept=${word%"${word##*[=:]}"}
    COMPREPLY=()
    while IFS= read -r word; do
        [[ $word != *[=/] ]] || compopt -o nospace
        printf -v word %q "${word#"$kept"}"
        COMPREPLY+=("${word//\\,/,}")
    done < <("${1/#\~/$HOME}" complete -- "$line" 2>/dev/null)
}

complete -o default -F _hiplens hiplens
