"""Lists, and counts of records, in words."""

from collections.abc import Mapping, Sequence


def in_words(items: Sequence[str]) -> str:
    """As "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(counts: Mapping[str, int]) -> str:
    """Counts by kind as "1,200 photos, 1 profile and 3 friendships", without the kinds that have none."""
    parts = [
        f"{count:,} {'profile' if kind == 'users' else kind.removesuffix('s')}{'s' * (count > 1)}"
        for kind, count in counts.items()
        if count
    ]
    return in_words(parts)


def left_out(counts: Mapping[str, int]) -> list[str]:
    """The line that says how many records named forgotten people, if any did."""
    return [f"Left out, because the person was forgotten: {counted(counts)}."] * any(counts.values())
