"""Collects a city's photos from the Flickr API, then their owners' profiles, contacts and histories."""
