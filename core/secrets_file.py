"""The owner-only file that holds an install's generated secrets."""

from enum import StrEnum
from functools import lru_cache
from pathlib import Path

import msgspec

from maskgate.errors import WrongKey
from maskgate.private_files import create_private, replace_private
from maskgate.sealing import generate_secret


class Purpose(StrEnum):
    """Each use has a key of its own, so that one leaked key opens one kind of data."""

    MAPS = "maps"
    OUTBOX = "outbox"
    KEPT_VALUES = "kept_values"
    POLICY_LISTS = "policy_lists"
    ACCOUNTS = "accounts"
    HASHES = "hashes"
    CHAIN = "chain"
    COOKIES = "cookies"
    FORMS = "forms"
    BUILT_IN_GATEWAY = "built_in_gateway"


class Secrets(msgspec.Struct, frozen=True, omit_defaults=True):
    keys: dict[Purpose, tuple[str, ...]]  # newest first
    staged: dict[Purpose, str] = {}  # handed out to every host before any of them writes with it
    resealing: bool = False  # a rotation was started and has not finished

    def of(self, purpose: Purpose) -> tuple[str, ...]:
        """The secret to write with, then the others that may have been written with."""
        return self.keys[purpose] + ((self.staged[purpose],) if purpose in self.staged else ())

    def __repr__(self) -> str:
        return "Secrets(...)"


def read_secrets(path: Path) -> Secrets:
    """The file's current content. It costs one `stat`, so a rotation reaches every process at once."""
    try:
        status = path.stat()
        return _parse(path, status.st_ino, status.st_mtime_ns)
    except OSError as error:
        raise WrongKey(f"The secrets file {path} cannot be read: {error.strerror}.") from None


def create_secrets(path: Path, secrets: Secrets | None = None) -> None:
    """Generate the file unless it exists. When processes race, the first wins and the rest read its file."""
    if not path.exists():
        fresh = Secrets({purpose: (generate_secret(),) for purpose in Purpose})
        create_private(path, _encoded(secrets or fresh))


def replace_secrets(path: Path, secrets: Secrets) -> None:
    replace_private(path, _encoded(secrets))


@lru_cache(maxsize=8)
def _parse(path: Path, *_version: int) -> Secrets:
    return decode_secrets(path.read_bytes(), f"The secrets file {path}")


def decode_secrets(content: bytes, source: str) -> Secrets:
    damaged = WrongKey(f"{source} is damaged. Put back your copy of it.")
    try:
        secrets = msgspec.json.decode(content, type=Secrets)
    except msgspec.DecodeError:
        raise damaged from None
    if not all(secrets.keys.get(purpose) for purpose in Purpose):
        raise damaged
    return secrets


def _encoded(secrets: Secrets) -> bytes:
    return msgspec.json.format(msgspec.json.encode(secrets)) + b"\n"
