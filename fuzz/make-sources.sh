#!/bin/sh
# Packs one small recorded machine into ./out, as each kind of archive and disk. No disk is larger than 4 MiB.
set -eu
PATH=$PATH:/usr/sbin:/sbin
mkdir out recorded root
tar -xf "$(dirname "$0")/../testdata/recordings/second-user-added.trixie.tar.xz" -C recorded --strip-components=3 \
    --warning=no-timestamp ./boot2/after
(cd recorded && cp -a --parents etc/hostname boot/firmware var/lib/cloud/instance var/log/cloud-init.log ../root)
truncate -s 600 root/var/log/cloud-init.log
printf 'LABEL=root / ext4 defaults 0 1\nLABEL=bootfs /boot/firmware vfat defaults 0 2\n' >root/etc/fstab

tar -cf out/gnu.tar -b 1 -C root .
tar -cf out/pax.tar -b 1 -C root --format=pax var
for program in gzip xz zstd; do
    "$program" <out/gnu.tar >"out/tar.$program"
    "$program" <root/var/log/cloud-init.log >"out/log.$program"
done
(cd root && zip -qry ../out/deflated.zip . && zip -qry0 -fz ../out/stored.zip var)
cp root/boot/firmware/user-data out

# IMAGE, how debugfs opens its journal, then options for mke2fs. The journal is left to be replayed.
cut_power() {
    image=$1 open=$2
    shift 2
    mke2fs -q -b 1024 -N 48 -L root -J size=1 "$@" -d root "$image" 2560k
    block=$(debugfs -R 'bmap /etc/hostname 0' "$image" 2>/dev/null)
    printf '%s\n' "$open" "jw -b $block,2500 out/gnu.tar" "jw -r 2500" jc | debugfs -w -f - "$image" 2>/dev/null
}
cut_power out/ext3.img jo -t ext3 -O ^resize_inode
cut_power out/ext4.img jo -t ext4 -O ^metadata_csum,^resize_inode
cut_power out/checksums.img 'jo -c -v 3' -t ext4 -O ^64bit,^resize_inode

mkfs.vfat -C -n bootfs out/fat.img 256
mcopy -s -i out/fat.img root/boot/firmware/* ::
xorriso -as mkisofs -quiet -J -R -V cidata -o out/iso.img root/boot/firmware 2>/dev/null

partition() { # IMAGE, with sfdisk's script on stdin
    truncate -s 4M "$1"
    sfdisk --quiet --no-reread --no-tell-kernel "$1"
    dd if=out/fat.img of="$1" seek=64 conv=notrunc status=none
    dd if=out/ext4.img of="$1" seek=2048 conv=notrunc status=none
}
printf 'label: dos\n64,512,c\n1024,7000,5\n2048,5120,L\n' | partition out/mbr.img
printf 'label: gpt\nfirst-lba: 34\n64,512,U\n2048,5120,L\n' | partition out/gpt.img
qemu-img convert -f raw -O qcow2 -o cluster_size=512 out/fat.img out/plain.qcow2
qemu-img convert -f raw -O qcow2 -o cluster_size=4096 -c out/mbr.img out/compressed.qcow2
