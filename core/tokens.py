"""A quick estimate of what text costs a model. bench/estimate.py measures how close it comes to o200k_base."""

from __future__ import annotations

from rtk.core.clients import DEFAULT_LIMIT, Profile, profile, running

CLIENT_CAP = DEFAULT_LIMIT
"""Characters of output that a client passes on."""

_CLASSES = bytes(
    ord("a") if chr(code).islower() else ord("A") if chr(code).isupper() else ord("0") if chr(code).isdigit()
    else code if code in b" \n" else ord(".") for code in range(128)
) + b"u" * 128  # fmt: skip
FEATURES = (b"a", b"A", b"0", b".", b" ", b"\n", b"u", b"aa", b"00", b"..", b"  ", b" a", b".a", b"a0", b"0a", b"....")
# Fitted by `bench/estimate.py --fit`.
WEIGHTS = (
    0.498,
    0.223,
    1.324,
    0.692,
    0.542,
    1.019,
    0.097,
    -0.8,
    -1.451,
    -0.433,
    -0.851,
    -0.125,
    0.11,
    -1.197,
    1.597,
    -1.798,
)


def features(data: bytes) -> list[int]:
    """Counts of character classes and of their pairs, which a few passes in C give."""
    classes = data.translate(_CLASSES)
    return [classes.count(feature) for feature in FEATURES]


def estimate(data: bytes) -> int:
    """Of as much as a client would show."""
    counts = features(data[:CLIENT_CAP])
    return max(bool(data), round(sum(weight * count for weight, count in zip(WEIGHTS, counts, strict=True))))


def of_result(text: str, limit: int = CLIENT_CAP) -> int:
    """Of as much of a call's output as a client with this limit shows."""
    return estimate(text[:limit].encode("utf-8", "replace"))


class Sample:
    """The start of an output."""

    def __init__(self) -> None:
        self.start = bytearray()

    def add(self, data: bytes) -> None:
        self.start += data[: CLIENT_CAP + 1 - len(self.start)]

    def tokens(self, status: int, client: Profile | None = None) -> int:
        """Of as much as the client shows: by default the running one."""
        client = client or profile(running())
        return estimate(bytes(self.start[: client.shows(status, len(self.start))]))
