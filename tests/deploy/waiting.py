import time


def eventually(look, patience_s=120):
    """The first true value of `look()`."""
    deadline = time.monotonic() + patience_s
    while not (found := look()):
        assert time.monotonic() < deadline, f"still {found!r}"
        time.sleep(0.2)
    return found
