"""What a city's spots depend on, apart from its records."""

from dataclasses import dataclass
from functools import cached_property

from byway.core.privacy.floors import Floors
from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.spots.text.words import fold_all
from byway.geo.cities import City


@dataclass(frozen=True)
class Context:
    city: City
    floors: Floors
    vocabulary: Vocabulary

    @cached_property
    def city_terms(self) -> set[str]:
        """The city's own name, which tells no spot from another."""
        return set(fold_all([self.city.name, self.city.short_name, *self.city.name.split()]))
