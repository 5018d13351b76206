"""Counts of records, in words."""

from collections.abc import Mapping


def counted(counts: Mapping[str, int]) -> str:
    """Counts by kind as "1,200 photos, 1 profile and 3 friendships", without the kinds that have none."""
    parts = [
        f"{count:,} {'profile' if kind == 'users' else kind.removesuffix('s')}{'s' * (count > 1)}"
        for kind, count in counts.items()
        if count
    ]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def left_out(counts: Mapping[str, int]) -> list[str]:
    """The line that says how many records named forgotten people, if any did."""
    return [f"Left out, because the person was forgotten: {counted(counts)}."] * any(counts.values())
