"""Two towns of small scenes, kilometres apart: one with a map, and one with only people's words."""

from tests.spot.towns import LOCALS, VISITORS, check_ins, place, shots, strolls

CHURCH = "amenity=place_of_worship;religion=christian"
PARK, STATUE, STREET = "leisure=park", "tourism=artwork", "highway=primary"

PLACES = [
    place(
        "Großer Anger",
        -6000,
        6000,
        PARK,
        square_m=1000,
        names={"en": "Great Green", "zh": "大绿地", "zh-Hant": "大綠地", "old": "Königswiese"},
        wikidata="Q42",
        wikipedia="de:Großer Anger",
        website="https://anger.example/",
        opening_hours="Mo-Su 06:00-22:00",
    ),
    place("Heron Pond", -6300, 6300, "natural=water", square_m=80),
    place("Diana", -5700, 6300, STATUE),
    place("Wildwood Zoo", -6250, 5750, "tourism=zoo", square_m=200),
    place("Miller's Bridge", 0, 6000, "man_made=bridge", line_m=300),
    place("St Anne", 6000, 6000, CHURCH),
    place("General Brandt", 6045, 6010, STATUE),
    place("St Bride", -6000, 0, CHURCH),
    place("Clockwork Museum", -5920, 0, "tourism=museum"),
    place("Ravenstein", 3000, 1000, "historic=castle"),
    place("Larks' Rest", 3000, 2500, "tourism=viewpoint"),
    place("Westend", -7000, -6000, "place=suburb", square_m=2000, names={"fr": "Quartier Ouest"}),
    place("Eastend", -5000, -6000, "place=suburb", square_m=2000),
    place("Amber", -6000, -5500, "waterway=river", line_m=1900, names={"fr": "Ambre"}),
    place("Tanner Street", -7000, -6600, STREET, line_m=900),
    place("Minster of Our Lady", 0, -6000, CHURCH),
    place("Quay Road", 0, -6700, STREET, line_m=600),
    place("St Olave", 1500, -6000, f"{CHURCH};tourism=attraction"),
    place("Fern Garden", 1500, -5000, "leisure=garden"),
    place("Cooper Lane", 6000, -6000, STREET, line_m=600),
    place("Kirschpark", 6000, -3000, PARK, square_m=200),
]
# The same church as another list has it, and a sight that only this list has.
LISTED = [
    place("St. Anne", 6020, 6030, website="https://anne.example/"),
    place("Owl House", 9000, 0, kind="museum"),
]

PHOTOS = [
    strolls(LOCALS[:8], -6300, 6300),
    strolls(LOCALS[6:14], -5700, 6300),
    strolls(LOCALS[14:17], -5600, 5600),
    strolls(VISITORS[:9], -6250, 5750),
    strolls(LOCALS[:4], -150, 6000),
    strolls(LOCALS[4:8], 140, 6000),
    strolls(LOCALS[:10], 6025, 6000),
    strolls(LOCALS[:9], -5985, 0, tags="clockworkmuseum"),
    strolls(VISITORS[:30], 3000, 1000, tags="Ravenstein;castle"),
    strolls(LOCALS[:12], 3000, 2500, tags="Ravenstein"),
    *(strolls(LOCALS[n : n + 4], -6900 + 100 * n, -5480) for n in (0, 4)),
    strolls(LOCALS[:6], -5300, -5480),
    strolls(LOCALS[:7], -7200, -6600),
    strolls(VISITORS, 0, -6000),
    strolls(LOCALS[:25], 0, -6700, tags="church"),
    strolls(LOCALS[:12], 1500, -6000, tags="St Olave"),
    strolls(LOCALS[:12], 1500, -5000, tags="Fern Garden"),
    *(
        shots(LOCALS[7 * n : 7 * n + 7], 6000, -6000, f"{2017 + n}-09-1{n}T15:00", tags="Lantern Nights")
        for n in range(3)
    ),
    *(
        shots(LOCALS[7 * n : 7 * n + 7], 6000, -3000, f"{2017 + n}-04-0{n + 1}T15:00", tags="cherryblossom")
        for n in range(3)
    ),
    strolls(LOCALS[:6], 9000, 0),
]

WRITTEN = [
    strolls(VISITORS[:40], 0, 9000, tags="Old Cathedral"),
    check_ins(LOCALS[:20], 0, 3000, title="Luigi's Pizza"),
    check_ins(LOCALS[20:28], 15, 3000, title="Bellweather Gallery"),
    check_ins(LOCALS[28:34], 30, 3000, title="Marlowe Theatre"),
    *(check_ins(LOCALS[:8], -6000, 1000 * n, title="Golden Palace") for n in range(3)),
    check_ins(LOCALS[:10], 6000, 0, title="Linden Park", when="2019-01-05T23:00"),
    check_ins(LOCALS[:10], 6000, 3000, title="Alder Park"),
    strolls(LOCALS[:6], 0, -3000, tags="Brühlsche Terrasse"),
    strolls(LOCALS[6:14], 0, -3000, tags="brühlscheterrasse"),
    strolls(LOCALS[:4], 0, 7500, tags="Old Cathedral"),
    strolls(LOCALS[4:12], 0, 7500),
]
