-- Views over fleet.jsonl, as `cloudlens scan --json` or the Ansible playbook writes it.
--   duckdb -init fleet.sql -c 'FROM causes'

-- The columns are spelled out, so that the views also work on a fleet in which some field is always empty.
CREATE OR REPLACE VIEW machines AS
SELECT coalesce(host, source) AS name, *
FROM read_ndjson('fleet.jsonl', columns = {
    host: 'VARCHAR',
    source: 'VARCHAR',
    error: 'VARCHAR',
    health: 'VARCHAR',
    headline: 'VARCHAR',
    machine: 'STRUCT(hostname VARCHAR, instance_id VARCHAR, version VARCHAR, datasource VARCHAR, boots BIGINT, last_boot TIMESTAMP)',
    items: 'STRUCT(module VARCHAR, label VARCHAR, intent VARCHAR, confidence VARCHAR)[]',
    findings: 'STRUCT(rule VARCHAR, severity VARCHAR, title VARCHAR, modules VARCHAR[], boot BIGINT)[]',
    gaps: 'STRUCT(text VARCHAR, unreadable BOOLEAN)[]'
});

CREATE OR REPLACE VIEW findings AS
SELECT name, unnest(findings, max_depth := 2) FROM machines;

CREATE OR REPLACE VIEW items AS
SELECT name, unnest(items, max_depth := 2) FROM machines;

CREATE OR REPLACE VIEW causes AS
SELECT rule, severity, count(DISTINCT name) AS machines, min(name) AS example
FROM findings
WHERE severity <> 'note'
GROUP BY ALL
ORDER BY machines DESC, rule;

CREATE OR REPLACE VIEW losses AS
SELECT module, label, intent, count(DISTINCT name) AS machines, min(name) AS example
FROM items
WHERE intent IN ('skipped', 'blocked', 'failed')
GROUP BY ALL
ORDER BY machines DESC, module, label;

CREATE OR REPLACE VIEW releases AS
SELECT machine.version AS version, machine.datasource AS datasource,
    count(*) AS machines, count(*) FILTER (health = 'problems') AS with_problems
FROM machines
WHERE error IS NULL
GROUP BY ALL
ORDER BY with_problems DESC, version;

CREATE OR REPLACE VIEW unread AS
SELECT name, coalesce(error, [gap.text FOR gap IN gaps IF gap.unreadable][1]) AS reason
FROM machines
WHERE reason IS NOT NULL
ORDER BY name;
