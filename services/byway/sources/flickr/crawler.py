"""Works through a crawl's tasks, one call and one transaction each."""

from dataclasses import dataclass, field
from hashlib import sha256

from byway.errors import InvalidInput, Unavailable
from byway.geo.cities import City
from byway.sources.files.columns.convert import flickr_photos
from byway.sources.flickr import tasks
from byway.sources.flickr.api import Flickr, Refused, listed
from byway.sources.flickr.notebook import Notebook, Record
from byway.sources.flickr.tasks import Task

# A photo can enter the search well after its upload, so each new round looks back this far.
LOOK_BACK_S = 12 * 3600
_EXTRAS = "geo,date_taken,date_upload,tags,views,license,owner_name,url_q,count_faves,count_comments"
# Unknown or deleted, as the three methods variously number it.
_PERSON_GONE = (1, 2, 5)


@dataclass(frozen=True)
class _Outcome:
    records: list[Record] = field(default_factory=list)
    following: list[Task] | None = field(default_factory=list)  # None where Flickr withholds the rest
    people: list[str] = field(default_factory=list)


class Crawler:
    """A crawl of one city and topic. `topic` is tags separated by commas, of which a photo needs one."""

    def __init__(self, flickr: Flickr, notebook: Notebook, city: City, topic: str = "") -> None:
        self._flickr, self._notebook, self._city = flickr, notebook, city
        self._tags = ",".join(sorted(set("".join(topic.lower().split()).split(",")) - {""}))
        aim = {"city": city.name, "boxes": _boxes(city), "tags": self._tags}
        if (begun := notebook.recall("aim") or aim) != aim:
            raise InvalidInput(
                f"That folder holds a crawl of another area or topic ({begun['city']}, "
                f"{begun['tags'] or 'all photos'}). Choose another --out."
            )
        with notebook.transaction():
            notebook.note("aim", aim)

    @property
    def cut_short(self) -> int:
        """How many single seconds held more uploads than Flickr will list."""
        return self._notebook.recall("cut_short") or 0

    def look_until(self, now: int) -> None:
        """Plans a search of the city for whatever was uploaded since the last, unless that is unfinished."""
        notebook = self._notebook
        if (upcoming := notebook.next_task()) and upcoming[1].kind == "city":
            return
        since = max(tasks.FIRST_UPLOAD, min(notebook.recall("until") or 0, now) - LOOK_BACK_S)
        with notebook.transaction():
            notebook.plan(Task("city", box, since, now) for box in _boxes(self._city))
            notebook.note("until", now)

    def step(self) -> bool:
        """Does the next task, and says whether there was one."""
        notebook = self._notebook
        if (upcoming := notebook.next_task()) is None:
            return False
        task_id, task = upcoming
        try:
            outcome = self._do(task)
        except Unavailable, Refused:
            # One call that always fails must not stand in the way of all the others.
            with notebook.transaction():
                notebook.put_off(task_id)
            raise
        with notebook.transaction():
            notebook.finish(task_id)
            notebook.keep(outcome.records)
            notebook.plan(outcome.following or [])
            if outcome.following is None:
                notebook.note("cut_short", self.cut_short + 1)
            for person in filter(notebook.meet, outcome.people):
                notebook.plan(tasks.about_person(person, notebook.recall("until")))
        return True

    def _do(self, task: Task) -> _Outcome:
        try:
            return {"profile": self._profile, "contacts": self._contacts}.get(task.kind, self._search)(task)
        except Refused as refusal:
            if task.kind != "city" and refusal.code in _PERSON_GONE:
                return _Outcome()
            raise

    def _search(self, task: Task) -> _Outcome:
        arguments: dict[str, str | int] = {
            "min_upload_date": task.since,
            "max_upload_date": task.until,
            "has_geo": 1,
            "extras": _EXTRAS,
            # Oldest first, so that uploads during the crawl do not shift the pages.
            "sort": "date-posted-asc",
            "per_page": tasks.PHOTOS_A_PAGE,
            "page": task.page,
        }
        if task.kind == "city":
            arguments |= {"bbox": task.subject, "accuracy": 1}
            if self._tags:
                arguments["tags"] = self._tags
        else:
            arguments["user_id"] = task.subject
        reply = self._flickr.call("photos.search", "photos", arguments)
        photos = [photo for photo in listed(reply, "photo") if "id" in photo]
        records = [Record("photos", str(photo["id"]), photo) for photo in photos]
        digest = sha256(repr([record.identity for record in records]).encode()).hexdigest()
        people = []
        if task.kind == "city":
            good = flickr_photos(photos)
            people = good["user_id"].filter(self._city.contains(good["lat"], good["lon"])).to_list()
        return _Outcome(records, tasks.after_search(task, reply, len(photos), digest), people)

    def _profile(self, task: Task) -> _Outcome:
        match self._flickr.call("people.getInfo", "person", {"user_id": task.subject}).get("location"):
            case {"_content": str(home)} | str(home) if home.strip():
                return _Outcome([Record("users", task.subject, {"user_id": task.subject, "location": home})])
        return _Outcome()

    def _contacts(self, task: Task) -> _Outcome:
        person = task.subject
        reply = self._flickr.call(
            "contacts.getPublicList",
            "contacts",
            {"user_id": person, "per_page": tasks.CONTACTS_A_PAGE, "page": task.page},
        )
        friends = [str(contact["nsid"]) for contact in listed(reply, "contact") if "nsid" in contact]
        records = [
            Record("friendships", f"{person} {friend}", {"user_id": person, "friend_id": friend})
            for friend in friends
        ]
        return _Outcome(records, tasks.after_contacts(task, reply, len(friends)))


def _boxes(city: City) -> list[str]:
    """Flickr's `bbox` around the city, or one for each side of the antimeridian."""
    south, west, north, east = city.bounds
    spans = [(west, east)] if west <= east else [(west, 180), (-180, east)]
    return [f"{left:.6f},{south:.6f},{right:.6f},{north:.6f}" for left, right in spans]
