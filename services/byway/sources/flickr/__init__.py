"""Collects a city's photos from the Flickr API, then their owners' profiles, contacts and histories."""

# Flickr's terms ask for these words.
NOTICE = "This product uses the Flickr API but is not endorsed or certified by SmugMug, Inc."
