"""Tells whether a placeholder stands inside a web address.

A chat page fetches the images and previews in a reply, so a value restored into an address that the
model made up would reach a stranger. Masking notes each "site" where a placeholder stood in an
address: a digest of the address up to there, and what followed. Only those sites are restored.
"""

import hashlib
import re
from collections.abc import Iterator

from maskgate import placeholders
from maskgate.text_buffer import TextBuffer

_START = re.compile(r"""(?P<opener>=["']|\(<|["'])?(?P<url>https?:[/\\]{2}|(?<=[("'<])//)""", re.IGNORECASE)
_END = {
    None: re.compile(r"\s"),
    '"': re.compile(r'[\s"]'),
    "'": re.compile(r"[\s']"),
    # In an HTML attribute, or in Markdown's angle brackets, an address may hold spaces.
    '="': re.compile('"'),
    "='": re.compile("'"),
    "(<": re.compile(">"),
}
_LONGEST_REST = 200
_REST = re.compile(rf"""[^\s"'<>\[\\]{{0,{_LONGEST_REST}}}""")
_JSON_SYNTAX = re.compile(r'\\.|"')
_AS_TEXT = {'"': " ", "\\n": " ", "\\r": " ", "\\t": " ", '\\"': '"', "\\/": "/", "\\\\": "\\"}


class UrlTracker:
    """Follows a text. It does its work only when asked about a placeholder."""

    def __init__(self, *, json: bool) -> None:
        self._json = json
        self._unread = TextBuffer()
        self._open: dict[str | None, hashlib.blake2b] = {}  # by opener, outermost first
        self.skip = self._unread.add

    def site_prefix(self, spelled: str) -> str | None:
        """A digest of the address up to and including this placeholder, if it stands in one."""
        text = self._unread.take() + spelled
        if not self._open and "/" not in text and "\\" not in text:
            return None
        if self._json:
            text = _JSON_SYNTAX.sub(lambda found: _AS_TEXT.get(found[0], found[0]), text)
        for opener, digest in list(self._open.items()):
            if _END[opener].search(text):
                del self._open[opener]
            else:
                digest.update(text.encode(errors="replace"))
        closed_until = dict.fromkeys(_END, 0)
        for start in _START.finditer(text):
            opener, position = start["opener"], start.start("url")
            if opener in self._open or position < closed_until[opener]:
                continue
            if end := _END[opener].search(text, position):
                closed_until[opener] = end.start()
            else:
                self._open[opener] = hashlib.blake2b(text[position:].encode(errors="replace"), digest_size=12)
        return "".join(digest.hexdigest() for digest in self._open.values()) or None


def site_rest(text: str, position: int) -> tuple[str, bool]:
    """What follows a placeholder in its address, and whether more text could still change that."""
    found = _REST.match(text, position)
    rest = found[0] if found else ""
    return rest.rstrip(".,;:!?)*`"), position + len(rest) == len(text) and len(rest) < _LONGEST_REST


def url_sites(masked: str, *, json: bool) -> Iterator[tuple[str, str]]:
    if not _START.search(masked.replace("\\/", "/") if json else masked):
        return
    tracker, position = UrlTracker(json=json), 0
    for spelled in placeholders.spellings(masked):
        tracker.skip(masked[position : spelled.start()])
        position = spelled.end()
        if prefix := tracker.site_prefix(spelled[0]):
            yield prefix, site_rest(masked, position)[0]
