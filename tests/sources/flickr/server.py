"""A loopback stand-in for Flickr's API, with its reported quirks and any faults that a test queues."""

import json
import math
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY = "0123456789abcdef-test-key"
NOW = 1_700_000_000
_EXTRAS = {
    "geo": ("latitude", "longitude", "accuracy"),
    "date_taken": ("datetaken", "datetakengranularity", "datetakenunknown"),
    "date_upload": ("dateupload",),
    "tags": ("tags",),
    "views": ("views",),
    "license": ("license",),
    "owner_name": ("ownername",),
    "count_faves": ("count_faves",),
}


def failure(code, message="Sorry"):
    return 200, json.dumps({"stat": "fail", "code": code, "message": message}), {}


class FlickrServer(ThreadingHTTPServer):
    """`faults` answer the next calls, and `broken` every call about a person: (status, body, headers)."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/services/rest/"
        self.photos, self.homes, self.contacts, self.broken = [], {}, {}, {}
        self.faults, self.queries = deque(), []
        self.report_total = lambda total: total

    def add(self, owner="1@N01", count=1, at=(35.0, 135.77), uploaded=1_400_000_000, apart_s=3_600, **fields):
        for number in range(count):
            photo = {
                "id": str(len(self.photos) + 1),
                "owner": owner,
                "secret": "abc",
                "server": "65535",
                "title": "A temple",
                "ispublic": 1,
                # Numbers come as strings or as numbers.
                "latitude": str(at[0]) if number % 2 else at[0],
                "longitude": str(at[1]) if number % 2 else at[1],
                "accuracy": "16",
                "datetaken": "2014-04-05 10:30:00",
                "datetakengranularity": 0,
                "datetakenunknown": "0",
                "dateupload": str(uploaded + number * apart_s),
                "tags": "kyoto temple",
                "views": "12",
                "license": "4",
                "ownername": "Aki",
                "count_faves": "3",
            }
            self.photos.append(photo | fields)

    def answer(self, query):
        self.queries.append(query)
        person = query.get("user_id")
        if self.faults:
            return self.faults.popleft()
        if query["api_key"] != KEY:
            return failure(100, "Invalid API Key")
        if person in self.broken:
            return self.broken[person]
        if query["method"] == "flickr.people.getInfo":
            body = {"person": {"location": {"_content": self.homes[person]}} if person in self.homes else {}}
        elif query["method"] == "flickr.contacts.getPublicList":
            friends, page = self.contacts.get(person, []), int(query["page"])
            listed = [{"nsid": friend} for friend in friends[(page - 1) * 1000 : page * 1000]]
            body = {
                "contacts": {"pages": math.ceil(len(friends) / 1000)}
                | ({"contact": listed} if listed else {})
            }
        else:
            body = {"photos": self._search(query)}
        return 200, json.dumps(body | {"stat": "ok"}), {}

    def _search(self, query):
        west, south, east, north = map(float, query.get("bbox", "-180,-90,180,90").split(","))
        since, until = int(query.get("min_upload_date", NOW - 12 * 3600)), int(query["max_upload_date"])
        found = [
            photo
            for photo in self.photos
            if since <= int(photo["dateupload"]) <= until
            and query.get("user_id", photo["owner"]) == photo["owner"]
            and west <= float(photo["longitude"]) <= east
            and south <= float(photo["latitude"]) <= north
            and ("tags" not in query or set(query["tags"].split(",")) & set(photo["tags"].split()))
        ]
        size, total = min(250, int(query["per_page"])), self.report_total(len(found))
        # Past the end, or past 4,000 results, the last page comes again.
        page = max(1, min(int(query["page"]), math.ceil(min(len(found), 4000) / size)))
        withheld = {key for extra, keys in _EXTRAS.items() if extra not in query["extras"] for key in keys}
        listed = [
            {key: value for key, value in photo.items() if key not in withheld}
            for photo in found[(page - 1) * size : page * size]
        ]
        return {"pages": math.ceil(total / size), "total": str(total), "photo": listed}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body, headers = self.server.answer(dict(parse_qsl(urlsplit(self.path).query)))
        if status:  # otherwise the connection just drops
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass
