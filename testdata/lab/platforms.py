"""Where each kind of machine gets its seed from."""

import json
from dataclasses import dataclass

METADATA_PORT = 8775
_DROP_IN = "/etc/cloud/cloud.cfg.d/99_datasource.cfg"
_CONFIG_DRIVE = "/var/lib/cloud/seed/config_drive/openstack/latest"
_SEEDFROM = "seedfrom: file:///boot/firmware/"
_EC2 = f'{{ strict_id: false, metadata_urls: ["http://127.0.0.1:{METADATA_PORT}"], max_wait: 2, timeout: 1 }}'


def instance_id(seed: dict[str, str]) -> str:
    """The id that a cloud gives the machine: scenarios for clouds write meta-data as one `instance-id:` line."""
    return seed.get("meta-data", "").partition(":")[2].strip()


@dataclass(frozen=True)
class Platform:
    config: dict[str, str]
    seed_dir: str | None = None  # None: the seed comes from a metadata service on loopback

    def files(self, seed: dict[str, str], cmdline: str) -> dict[str, str]:
        if self.seed_dir is None:
            return {}
        if self.seed_dir == _CONFIG_DRIVE:
            drive = {"user_data": seed["user-data"]} if "user-data" in seed else {}
            seed = drive | (
                {"meta_data.json": json.dumps({"uuid": instance_id(seed), "hostname": "db-01"})}
                if "meta-data" in seed
                else {}
            )
        files = {f"{self.seed_dir}/{name}": text for name, text in seed.items()}
        if self.seed_dir == "/boot/firmware":
            files["/boot/firmware/cmdline.txt"] = cmdline + "\n"
        return files


# OpenStack is played through its config drive: its network datasource has a built-in address that no setting
# moves to loopback.
PLATFORMS = {
    "pi": Platform(
        {_DROP_IN: f"datasource_list: [ NoCloud, None ]\ndatasource:\n  NoCloud:\n    {_SEEDFROM}\n"}, "/boot/firmware"
    ),
    "seed-dir": Platform({_DROP_IN: "datasource_list: [ NoCloud, None ]\n"}, "/var/lib/cloud/seed/nocloud"),
    "ec2": Platform(
        {_DROP_IN: f"datasource_list: [ Ec2, None ]\ndatasource:\n  Ec2: {_EC2}\nnetwork: {{ config: disabled }}\n"}
    ),
    "openstack": Platform({_DROP_IN: "datasource_list: [ ConfigDrive, None ]\n"}, _CONFIG_DRIVE),
}
