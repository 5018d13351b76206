"""Write random secrets to `.env`, for Compose and the Kubernetes trial. An existing file is kept."""

import secrets
from pathlib import Path

_NAMES = (
    "BYWAY_READER_TOKEN",
    "BYWAY_WRITER_TOKEN",
    "BYWAY_ADMIN_TOKEN",
    "MONGODB_PASSWORD",
    "MONGODB_ADMIN_PASSWORD",
    "GRAFANA_PASSWORD",
)


def main() -> None:
    path = Path(".env")
    if path.exists():
        print(f"Keeping the secrets in {path}.")
        return
    values = {name: secrets.token_hex(24) for name in _NAMES}
    account = f"byway:{values['MONGODB_PASSWORD']}"
    values["BYWAY_MONGODB"] = f"mongodb://{account}@mongodb:27017/?directConnection=true"
    path.touch(mode=0o600)
    path.write_text("".join(f"{name}={value}\n" for name, value in values.items()))
    print(f"Wrote new secrets to {path}.")


if __name__ == "__main__":
    main()
