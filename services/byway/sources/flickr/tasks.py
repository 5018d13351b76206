"""The steps of a crawl. Each is one call, and says which steps follow from it."""

from dataclasses import dataclass, replace
from typing import Literal

from byway.sources.flickr.api import Reply, number

PHOTOS_A_PAGE = 250
CONTACTS_A_PAGE = 1000
# Pages repeat silently after 4,000 results, so a search is split well before.
SPLIT_AT = 3000
RESULT_CAP = 4000
# Flickr drops a few hidden photos from a page, so one that is a little short need not be the last.
_FULL_PAGE = 200
# Upload dates can be set by hand to before Flickr existed, and 0 might be read as no limit.
FIRST_UPLOAD = 1


@dataclass(frozen=True)
class Task:
    """`subject` is a bounding box for "city", and otherwise a person.

    A search covers the uploads from `since` to `until`, both included, in seconds from 1970.
    """

    kind: Literal["city", "profile", "contacts", "history"]
    subject: str
    since: int = 0
    until: int = 0
    page: int = 1
    page_before: str = ""  # a digest of its ids, to notice a repeat


def about_person(person: str, until: int) -> list[Task]:
    return [Task("profile", person), Task("contacts", person), Task("history", person, FIRST_UPLOAD, until)]


def after_search(task: Task, reply: Reply, count: int, digest: str) -> list[Task] | None:
    """What follows a page of `count` photos, or None if there are more than Flickr will ever list.

    Totals are unreliable in both directions, so a large one counts only beside a full page, and a full page
    is followed whatever the total.
    """
    full = count >= _FULL_PAGE
    promised = task.page < number(reply.get("pages"))
    if not (full or promised) or digest == task.page_before:
        return []
    listed = task.page * PHOTOS_A_PAGE
    if task.since < task.until and (listed >= SPLIT_AT or (full and number(reply.get("total")) > SPLIT_AT)):
        middle = (task.since + task.until) // 2
        return [
            Task(task.kind, task.subject, middle + 1, task.until),
            Task(task.kind, task.subject, task.since, middle),
        ]
    return [replace(task, page=task.page + 1, page_before=digest)] if listed < RESULT_CAP else None


def after_contacts(task: Task, reply: Reply, count: int) -> list[Task]:
    more = count and task.page < number(reply.get("pages"))
    return [replace(task, page=task.page + 1)] if more else []
