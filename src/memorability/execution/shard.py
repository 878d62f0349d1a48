"""Splitting a job into disjoint shards."""

import os
import re
import zlib
from typing import NamedTuple

from memorability.errors import Parameter, UsageError

_SHARD_PATTERN = re.compile(r"\s*(?P<number>\d+)\s*/\s*(?P<total>\d+)\s*")


class Shard(NamedTuple):
    """Shard `number`, counted from 0, of `total`. A path's shard depends only on that path."""

    number: int = 0
    total: int = 1

    @classmethod
    def parse(cls, text: str) -> Shard:
        """Parse "I/N", or raise `UsageError`."""
        match = _SHARD_PATTERN.fullmatch(text)
        if match:
            shard = cls(number=int(match["number"]), total=int(match["total"]))
            if shard.number < shard.total:
                return shard
        raise UsageError(
            t"{Parameter('shard')} takes I/N with I from 0 to N - 1, such as 0/4, not {text!r}."
        )

    def contains(self, path: str | None) -> bool:
        if self.total == 1:
            return True
        return zlib.crc32(os.fsencode(path or "")) % self.total == self.number
