"""What a report rests on, and what it cannot show."""

from byway.report.brief import Brief
from byway.report.parts import Section


def sample(brief: Brief) -> str:
    evidence = brief.evidence
    years = "–".join(map(str, dict.fromkeys([*brief.years["year"].head(1), *brief.years["year"].tail(1)])))
    return (
        f"From about {evidence.photos:,} geotagged photos by about {evidence.people:,} people, "
        f"{evidence.likely_locals:,} of them likely locals{', mostly from ' * bool(years)}{years}."
    )


def limits(brief: Brief) -> Section:
    return Section(
        "What the data can and cannot show",
        "",
        [
            f"It shows where the people who share geotagged photos of {brief.city} take them. They are a "
            "small part of everyone who comes, and not a fair sample of ages or countries. Places that "
            "forbid cameras are missed. So the figures compare places and periods. They do not count "
            "tourists, nights or spending.",
            "Who is local is estimated, chiefly from how often and over how long each person photographs "
            "the city. A resident who posted once looks like a visitor, and someone who keeps coming back "
            "can look like a local.",
            "Hours are those of the camera's clock, which some travellers leave on their home time.",
            "To protect people, places and routes with very few are left out, and every count is rounded "
            "or carries a little noise. No one counts for more days at a place than its third most "
            "frequent guest, which lowers the locals' days most. A dash stands for too few people to show. "
            "Exact figures may differ a little from these.",
        ],
    )
