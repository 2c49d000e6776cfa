# Runs cloudlens on every host, and gathers one line of JSON per host on the controller.
#   ansible-playbook -i INVENTORY cloudlens.yml -e cloudlens_binary=/path/to/static/cloudlens
# docs/fleets.md lists the variables.
- name: Find out what cloud-init skipped
  hosts: all
  gather_facts: false
  become: true
  ignore_unreachable: true
  tasks:
    - name: Check the host
      block:
        - name: Make a private directory
          ansible.builtin.tempfile:
            state: directory
            prefix: cloudlens-
            path: "{{ cloudlens_tmp | default(omit) }}"
          register: cloudlens_directory
          changed_when: false

        - name: Copy the binary
          ansible.builtin.copy:
            src: "{{ cloudlens_binary }}"
            dest: "{{ cloudlens_directory.path }}/cloudlens"
            mode: "0700"
          when: cloudlens_directory.path is defined
          changed_when: false

        # Unlike check, scan prints a line even when it cannot read the machine.
        - name: Run it
          ansible.builtin.command:
            argv: ["{{ cloudlens_directory.path }}/cloudlens", scan, --json, "{{ cloudlens_source | default('/') }}"]
          when: cloudlens_directory.path is defined
          register: cloudlens_run
          changed_when: false
          failed_when: cloudlens_run.stdout | default('') == ''

      rescue:
        - name: Keep the reason for the failure
          ansible.builtin.set_fact:
            cloudlens_error: "{{ ansible_failed_result.stderr | default('') or ansible_failed_result.msg }}"

      always:
        - name: Remove the binary
          ansible.builtin.file:
            path: "{{ cloudlens_directory.path }}"
            state: absent
          when: cloudlens_directory.path is defined
          changed_when: false
          failed_when: false

    # A host that gave no answer still gets a line, so that it is not taken for a healthy one.
    - name: Write the lines
      ansible.builtin.copy:
        dest: "{{ cloudlens_output | default(lookup('env', 'PWD') ~ '/fleet.jsonl') }}"
        mode: "0600"
        content: |
          {% for host in ansible_play_hosts_all %}
          {% set facts = hostvars[host] %}
          {% set reason = facts.cloudlens_error | default(facts.cloudlens_directory.msg | default('the host gave no answer')) %}
          {% for line in facts.cloudlens_run.stdout_lines | default([]) %}
          {{ line | from_json | combine({'host': host}) | to_json }}
          {% else %}
          {{ {'schema': 1, 'source': facts.cloudlens_source | default('/'), 'error': reason, 'host': host} | to_json }}
          {% endfor %}
          {% endfor %}
      delegate_to: localhost
      become: false
      run_once: true
