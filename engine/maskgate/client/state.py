"""The private folder in which a client outlives its process."""

import hashlib
from pathlib import Path

from platformdirs import user_state_path

from maskgate.private_files import create_private
from maskgate.sealing import generate_secret


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def default_folder(url: str) -> Path:
    return user_state_path("maskgate") / short_digest(url.rstrip("/"))


def outbox_secret(folder: Path) -> str:
    path = folder / "outbox.key"
    if not path.exists():
        create_private(path, generate_secret().encode())
    return path.read_text().strip()
