"""What people write under their photos, in Japanese or English."""

import numpy as np
import polars as pl
from numpy.random import Generator

from byway.core.records.fields import TAG_SEPARATOR
from byway.sources.simulator.draws import Flags, Ints
from byway.sources.simulator.outings import Bursts
from byway.sources.simulator.places import SEASONS

# Three ways to tag each theme in English, then three in Japanese.
_WORDS = {
    "maple": "maple autumnleaves maples 紅葉 もみじ momiji",
    "sakura": "cherryblossom sakura cherryblossoms 桜 さくら sakura",
    "plum": "plum plumblossom ume 梅 梅 梅の花",
    "snow": "snow snow winter 雪 雪 雪景色",
    "temple": "temple temples buddhist 寺 お寺 寺院",
    "shrine": "shrine shrine shinto 神社 神社 jinja",
    "torii": "torii gate torii 鳥居 鳥居 torii",
    "garden": "garden gardens zengarden 庭園 庭 日本庭園",
    "bamboo": "bamboo bamboo bambooforest 竹 竹林 竹林",
    "moss": "moss moss green 苔 苔 苔庭",
    "pagoda": "pagoda pagoda tower 塔 五重塔 塔",
    "castle": "castle castle shogun 城 城 お城",
    "palace": "palace palace imperial 御所 御所 御苑",
    "bridge": "bridge bridge bridges 橋 橋 橋",
    "river": "river river water 川 川 水辺",
    "pond": "pond lake reflection 池 池 水面",
    "sunset": "sunset sunset dusk 夕日 夕焼け 夕暮れ",
    "night": "night night lanterns 夜景 夜 ライトアップ",
    "street": "street streetphotography alley 路地 街 散歩",
    "geisha": "geisha maiko kimono 舞妓 芸妓 着物",
    "market": "market market shopping 市場 市場 買い物",
    "food": "food ramen matcha ランチ ラーメン 抹茶",
    "train": "train railway station 電車 鉄道 駅",
    "cat": "cat cat cats 猫 ねこ 猫",
    "supermarket": "supermarket groceries shopping スーパー 買い物 特売",
    "concert": "concert live festival ライブ コンサート フェス",
    "home": "home myroom family 自宅 うち 家族",
    "city": "kyoto kyoto japan 京都 京都 kyoto",
    "other": "travel nikon canon 風景 写真 nikon",
}
_THEMES = list(_WORDS)
_TAGS = pl.Series([word for line in _WORDS.values() for word in line.split()] + [None] * 6)
_NO_THEME = len(_THEMES)


def draw_captions(rng: Generator, bursts: Bursts, places: pl.DataFrame, japanese: Flags) -> pl.DataFrame:
    """`title` and `tags` for each burst, null where its photographer wrote none."""
    count = len(bursts.person)
    in_japanese = japanese[bursts.person]
    diligence = rng.beta(1.6, 0.8, len(japanese))[bursts.person]
    lasting, seasonal = _themes(places)
    subject = lasting[bursts.place, rng.integers(lasting.shape[1], size=count)]
    themes = (
        np.where(bursts.in_kyoto, _THEMES.index("city"), _THEMES.index("other")),
        np.where(bursts.at_home, _THEMES.index("home"), subject),
        np.where(rng.random(count) < 0.85, seasonal[bursts.place, bursts.month - 1], _NO_THEME),
        np.where(rng.random(count) < 0.2, _THEMES.index("other"), _NO_THEME),
    )
    tags = [_TAGS.gather(theme * 6 + in_japanese * 3 + rng.integers(3, size=count)) for theme in themes]
    # The extra null is the name of place -1.
    names = pl.concat([places["name"], places["name_ja"]]).extend_constant(None, 1)
    name_row = np.where(bursts.place < 0, -1, bursts.place + in_japanese * len(places))
    name_tags = names.str.normalize("NFKD").str.replace_all("[ '\u0304-]", "").str.normalize("NFC")
    tags.append(name_tags.str.to_lowercase().gather(np.where(rng.random(count) < 0.6, name_row, -1)))
    joined = pl.concat_str([pl.lit(tag) for tag in tags], separator=TAG_SEPARATOR, ignore_nulls=True)
    return pl.select(
        title=names.gather(np.where(rng.random(count) < 0.6 * diligence, name_row, -1)),
        tags=pl.when(pl.Series(rng.random(count) < diligence)).then(joined),
    )


def _themes(places: pl.DataFrame) -> tuple[Ints, Ints]:
    """For each place and then for place -1: three themes seen all year, and the one in season each month."""
    lasting = np.full((len(places) + 1, 3), _THEMES.index("street"))
    seasonal = np.full((len(places) + 1, 12), _NO_THEME)
    for row, listed in enumerate(places["themes"].str.split(";").to_list()):
        lasting[row] = np.resize([_THEMES.index(theme) for theme in listed if theme not in SEASONS], 3)
        for theme in listed:
            seasonal[row, [month - 1 for month in SEASONS.get(theme, ())]] = _THEMES.index(theme)
    return lasting, seasonal
