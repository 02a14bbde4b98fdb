# shellcheck shell=bash
# What try-adopting and try-installing share: a new user's machine, in a folder outside the checkout.
#
# Both try the commit at HEAD, and take these arguments:
#   --release     build with optimization, as a user would, in place of the quicker dev profile
#   --series S    adopt this Cranelift in place of the oldest
#   --keep DIR    work in DIR and leave it, so that the next run builds less
#   TRIAL...      run only these

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
profile=dev
series=0.135
work=

fail() {
    echo "error: $1" >&2
    exit "${2:-1}"
}

# expect STATUS PATTERN COMMAND...: runs the command, and leaves what it printed in $printed.
expect() {
    local wanted=$1 pattern=$2 status=0
    shift 2
    echo "+ $*"
    printed=$("$@" 2>&1) || status=$?
    ((status == wanted)) || fail "$printed"$'\n'"it exited with $status, not $wanted"
    [[ $printed =~ $pattern ]] || fail "$printed"$'\n'"that does not match: $pattern"
}

succeeds() { expect 0 '^' "$@"; }

# patch_lines CRATE...: prints the `[patch]` section for them.
patch_lines() {
    printf '\n[patch.crates-io]\n'
    for crate; do
        echo "$crate = { git = \"$url\", version = \"$series\" }"
    done
}

# Goes to an empty folder of this name.
enter() {
    cd "$work" && rm -rf "$1" && mkdir "$1" && cd "$1" || exit
}

# Makes $1 Cargo's home, with the user's own configuration of registries and nothing downloaded.
use_cargo_home() {
    mkdir -p "$1"
    if [[ -f $user_config ]]; then
        cp "$user_config" "$1"
    fi
    export CARGO_HOME=$1
}

prepare() {
    if [[ -z $work ]]; then
        work=$(mktemp -d)
        trap 'rm -rf "$work"' EXIT
    fi
    mkdir -p "$work"
    work=$(cd "$work" && pwd -P)
    [[ $work/ != "$root"/* ]] || fail "$work is inside the checkout" 2

    user_config=${CARGO_HOME:-$HOME/.cargo}/config.toml
    use_cargo_home "$work/cargo"
    export CARGO_TARGET_DIR=$work/target CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false CARGO_TERM_COLOR=never
    unset SHIFTFOLD_UPSTREAM

    repository=$work/shiftfold
    rm -rf "$repository"
    git clone --quiet "$root" "$repository"
    url=file://$repository
}

# main ARGUMENT...: runs the function try_NAME for each chosen name in $trials.
# shellcheck disable=SC2154 # The calling script sets $trials.
main() {
    local chosen=() name
    while (($#)); do
        # shellcheck disable=SC2034 # For the trials.
        case $1 in
        --release) profile=release ;;
        --series) series=${2:?--series needs a version} && shift ;;
        --keep) work=${2:?--keep needs a folder} && shift ;;
        *)
            [[ " ${trials[*]} " == *" $1 "* ]] || fail "usage: $0 [--release] [--series S] [--keep DIR] [TRIAL...], from: ${trials[*]}" 2
            chosen+=("$1")
            ;;
        esac
        shift
    done
    ((${#chosen[@]})) || chosen=("${trials[@]}")

    prepare
    for name in "${chosen[@]}"; do
        printf '\n== [%4d s] %s\n' "$SECONDS" "$name"
        # A subshell, so that one trial's folder and environment do not reach the next.
        ("try_$name")
    done
    printf '\n== [%4d s] passed: %s\n' "$SECONDS" "${chosen[*]}"
}
