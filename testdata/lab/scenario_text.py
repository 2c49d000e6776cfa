"""Writes a scenario as TOML, which the standard library can only read."""

import json
import re

from machine import Table


def scenario_text(scenario: Table) -> str:
    lines = entries(scenario, leave_out="boot")
    for step in scenario["boot"]:
        lines += ["", "[[boot]]", *entries(step, leave_out="expect")]
        if "expect" in step:
            lines += ["[boot.expect]", *entries(step["expect"])]
    return "\n".join(lines) + "\n"


def entries(table: Table, leave_out: str = "") -> list[str]:
    return [f"{key(name)} = {value(item)}" for name, item in table.items() if name != leave_out]


def key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name) else json.dumps(name)


def value(item: object) -> str:
    if isinstance(item, dict):
        return "{ " + ", ".join(entries(item)) + " }"
    if isinstance(item, str) and item.count("\n") > 1 and "'''" not in item and item.replace("\n", "").isprintable():
        return f"'''\n{item}'''"
    return json.dumps(item, ensure_ascii=False)
