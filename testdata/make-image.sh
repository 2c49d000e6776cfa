#!/bin/sh
# Builds a disk image laid out like a Raspberry Pi's, without root and without mounting anything:
# an MBR, a FAT boot partition from ROOT/boot/firmware, and an ext4 root whose fstab mounts both.
#
# Usage: make-image.sh ROOT OUT [SIZE]
#   SIZE is as for truncate(1), 64M unless given. The image is sparse, so 32G costs a few MB.
# Needs: e2fsprogs, dosfstools, mtools, fdisk.
set -eu

if [ $# -lt 2 ] || [ ! -d "$1" ]; then
    echo "usage: $0 ROOT OUT [SIZE]" >&2
    exit 2
fi
root=$1 out=$2 size=${3:-64M}
PATH=$PATH:/usr/sbin:/sbin
# FAT keeps local time.
export TZ=UTC

disk_id=c10d1e45
boot_start_kib=1024
boot_kib=16384
root_start_kib=$((boot_start_kib + boot_kib))

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -a "$root/." "$work/root"
mkdir -p "$work/root/boot/firmware" "$work/root/etc"
mv "$work/root/boot/firmware" "$work/boot"
mkdir "$work/root/boot/firmware"

# The machine's own entries and the file's time are evidence, so both are kept.
fstab=$work/root/etc/fstab
[ -e "$fstab" ] || : >"$fstab"
touch -r "$fstab" "$work/fstab-time"
cat >>"$fstab" <<EOF
PARTUUID=$disk_id-01 /boot/firmware vfat defaults 0 2
PARTUUID=$disk_id-02 / ext4 defaults,noatime 0 1
EOF
touch -r "$work/fstab-time" "$fstab"

rm -f "$out"
truncate -s "$size" "$out"
sfdisk --quiet --no-reread --no-tell-kernel "$out" <<EOF
label: dos
label-id: 0x$disk_id
start=$((boot_start_kib * 2)), size=$((boot_kib * 2)), type=c
start=$((root_start_kib * 2)), type=83
EOF

mkfs.vfat -C -n bootfs "$work/boot.img" "$boot_kib" >/dev/null 2>&1
find "$work/boot" -mindepth 1 -maxdepth 1 -exec mcopy -s -m -i "$work/boot.img" {} :: \;
dd if="$work/boot.img" of="$out" bs=1K seek="$boot_start_kib" conv=notrunc,sparse status=none

# Raspberry Pi OS makes its root without 64bit, which decides the journal's format.
root_kib=$(($(wc -c <"$out") / 1024 - root_start_kib))
mke2fs -q -F -t ext4 -b 4096 -I 256 -O ^64bit -L rootfs -d "$work/root" \
    -E "offset=$((root_start_kib * 1024)),nodiscard,lazy_itable_init=1,lazy_journal_init=1" "$out" "${root_kib}k"

# mke2fs drops the fractions of file times, and cloud-init writes many files within one second.
(cd "$work/root" && find . -mindepth 1 -printf '%T@ %P\n') | while IFS=' ' read -r time path; do
    fraction=${time#*.}
    nanoseconds=$((1${fraction%?} - 1000000000))
    printf 'set_inode_field "/%s" mtime_extra %s\n' "$path" $((nanoseconds << 2))
done >"$work/times"
debugfs -w -f "$work/times" "$out?offset=$((root_start_kib * 1024))" >/dev/null 2>&1
