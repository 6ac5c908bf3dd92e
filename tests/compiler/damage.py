"""What can happen to a file."""

import pytest

DAMAGE = {
    "cut short": lambda data: data[: len(data) // 2],
    "one byte changed": lambda data: data[:1] + bytes([data[1] ^ 0x40]) + data[2:],
    "garbage": lambda _: bytes(range(255, -1, -1)),
    "empty": lambda _: b"",
    "other JSON": lambda _: b"[1]",
    "other fields": lambda _: b'{"format": 1, "parameters": []}',
    "endless nesting": lambda _: b'{"a":' * 100_000,
}

each_damage = pytest.mark.parametrize("damage", DAMAGE)


def spoil(path, damage):
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
