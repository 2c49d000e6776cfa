#!/bin/bash
# Installs and embeds cloudlens as a user would, away from the checkout.
#
# Usage: scripts/check-install.sh [git] [crates] [embed]
#   git     `cargo install --locked` from this repository's URL, which gives the last commit
#   crates  the same from the output of `cargo package`
#   embed   builds the parser's example as a crate of its own
#   All three unless given. The builds are unoptimised, and kept in target/check-install.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/common.sh
. scripts/common.sh

repo=$PWD
version=$(manifest_value version)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=$repo/target/check-install

from_git() {
    cargo install --locked --debug --root "$work/git" --git "file://$repo" --rev "$(git rev-parse HEAD)" cloudlens
    runs_demo "$work/git/bin/cloudlens"
}

# The library crates are in no registry yet. A directory stands in for one, with them and all that they depend on.
from_crates() {
    local crate name registry=$work/registry
    cargo package --locked --workspace --no-verify --allow-dirty
    cargo vendor --quiet --locked --respect-source-config --versioned-dirs "$registry" >/dev/null
    for crate in "$CARGO_TARGET_DIR"/package/cloudlens*-"$version".crate; do
        tar -xf "$crate" -C "$registry"
        name=$(basename "$crate" .crate)
        [ -s "$registry/$name/LICENSE-MIT" ] || fail "$name has no licence"
        printf '{"files":{},"package":"%s"}' "$(sha256sum <"$crate" | cut -d' ' -f1)" \
            >"$registry/$name/.cargo-checksum.json"
    done
    cargo install --locked --debug --offline --root "$work/crates" --version "$version" cloudlens \
        --config 'source.crates-io.replace-with="packaged"' --config "source.packaged.directory=\"$registry\""
    runs_demo "$work/crates/bin/cloudlens"
}

embed() {
    local crate=$work/skipped log=$work/cloud-init.log
    cargo new --quiet --vcs none "$crate"
    cp crates/cloudlens-parser/examples/skipped.rs "$crate/src/main.rs"
    echo "cloudlens-parser = { path = \"$repo/crates/cloudlens-parser\" }" >>"$crate/Cargo.toml"
    tar -xOf testdata/recordings/pi-stock-then-users.trixie.tar.xz ./boot2/after/var/log/cloud-init.log >"$log"
    (cd "$crate" && cargo run --quiet) <"$log" >"$work/skipped.txt"
    grep '^boot 2: users_groups (line' "$work/skipped.txt" || fail "the example missed users_groups"
    [ "$(wc -l <"$work/skipped.txt")" = "$(grep -c 'finish: .*config-.* previously ran' "$log")" ] ||
        fail "the example and grep count different skips"
    echo "ok: a crate of its own prints the skipped modules"
}

[ $# -gt 0 ] || set -- git crates embed
for check; do
    case $check in
    git) from_git ;;
    crates) from_crates ;;
    embed) embed ;;
    *) fail "$check is none of git, crates and embed" ;;
    esac
done
