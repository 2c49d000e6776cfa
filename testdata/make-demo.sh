#!/bin/sh
# Makes the archive that `cloudlens demo` embeds: the Raspberry Pi's disk after its second boot.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

tar -xf testdata/recordings/pi-stock-then-users.trixie.tar.xz --warning=no-timestamp -C "$work"
# The pax format keeps fractions of a second, which order a file against its semaphore.
tar -c --format=pax --pax-option='exthdr.name=%d/PaxHeaders/%f,delete=atime,delete=ctime' \
    --sort=name --owner=0 --group=0 --numeric-owner -C "$work/boot2/after" . |
    gzip -9n >src/commands/demo.tar.gz
