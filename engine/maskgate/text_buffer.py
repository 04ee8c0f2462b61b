"""Text that arrives in small pieces. A list of a stream's chunks would take ten times the memory."""


class TextBuffer:
    __slots__ = ("_encoded",)

    def __init__(self) -> None:
        self._encoded = bytearray()

    def add(self, text: str) -> None:
        self._encoded += text.encode("utf-8", "surrogatepass")

    def read(self) -> str:
        return self._encoded.decode("utf-8", "surrogatepass")

    def take(self) -> str:
        encoded, self._encoded = self._encoded, bytearray()
        return encoded.decode("utf-8", "surrogatepass")
