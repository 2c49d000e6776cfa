#!/bin/sh
# Runs the Ansible playbook, over its local connection, and the DuckDB views on recorded machines.
# Usage: contrib/test.sh BINARY
set -eu
binary=$(realpath "${1:?usage: contrib/test.sh BINARY}")
repo=$(realpath "$(dirname "$0")/..")
venv=$repo/target/contrib-venv
if [ ! -x "$venv/bin/ansible-playbook" ] || [ ! -x "$venv/bin/duckdb" ]; then
    python3 -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet 'ansible-core>=2.19,<3' 'duckdb-cli>=2,<3'
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

machine() { # NAME SCENARIO BOOT
    mkdir -p "roots/$1"
    tar -xf "$repo/testdata/recordings/$2.trixie.tar.xz" --warning=no-timestamp -C "roots/$1" \
        --strip-components=3 "./boot$3/after"
}
machine pi pi-stock-then-users 2
machine web second-user-added 2
machine calm plain-reboots 3
mkdir roots/empty staging

expect() { # QUERY RESULT
    got=$(echo "$1;" | cat "$repo/contrib/duckdb/fleet.sql" - | "$venv/bin/duckdb" -bail -noheader -list | paste -sd' ')
    [ "$got" = "$2" ] || { printf '%s\n  gave: %s\n  want: %s\n' "$1" "$got" "$2" >&2; exit 1; }
}
expect_views() { # PREFIX-OF-NAMES
    expect "SELECT rule, machines, example FROM causes LIMIT 1" "skipped-intent|2|${1}pi"
    expect "SELECT DISTINCT example FROM losses WHERE module = 'users_groups' ORDER BY 1" "${1}pi ${1}web"
    expect "SELECT datasource, machines, with_problems FROM releases" "NoCloud|3|2"
    expect "SELECT name FROM machines WHERE health = 'healthy'" "${1}calm"
    expect "SELECT name FROM unread WHERE reason LIKE '%no trace of cloud-init%'" "${1}empty"
}

status=0
"$binary" scan 'roots/*' --json >fleet.jsonl || status=$?
[ "$status" = 2 ] || { echo "scan exited with $status despite the empty source" >&2; exit 1; }
expect_views roots/
rm fleet.jsonl

# Ansible takes a host on which it cannot make its own directory for an unreachable one.
cat >inventory <<EOF
[fleet]
pi
web
calm
empty
no-binary cloudlens_binary=$work/missing
unreachable ansible_remote_tmp=$work/inventory/not-a-directory
[fleet:vars]
ansible_connection=local
ansible_become=false
ansible_python_interpreter=$venv/bin/python
cloudlens_binary=$binary
cloudlens_source=$work/roots/{{ inventory_hostname }}
cloudlens_tmp=$work/staging
EOF
LC_ALL=C.UTF-8 ANSIBLE_HOME=$work/ansible ANSIBLE_REMOTE_TMP=$work/ansible \
    "$venv/bin/ansible-playbook" -i inventory "$repo/contrib/ansible/cloudlens.yml" </dev/null >ansible.log 2>&1 ||
    { cat ansible.log >&2; exit 1; }
expect_views ""
expect "SELECT name FROM unread" "empty no-binary unreachable"
rmdir staging # Fails if a host kept its copy of the binary.
echo "contrib: the playbook and the views work"
