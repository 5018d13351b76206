"""Collects a city's photos from the Flickr API, then their owners' profiles, contacts and histories."""

import re

# Flickr's terms ask for these words.
NOTICE = "This product uses the Flickr API but is not endorsed or certified by SmugMug, Inc."
_HOSTS = re.compile(r"(?i)https?://([\w-]+\.)*((static)?flickr\.com|flic\.kr)/")


def is_flickr(address: str) -> bool:
    return bool(_HOSTS.match(address))
