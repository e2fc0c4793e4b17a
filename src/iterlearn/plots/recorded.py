"""One recorded replicate as arrays by generation and seat, shared by the pictures and the page."""

import weakref
from bisect import bisect_right
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from iterlearn.agents.languages.optional import COLOUR_COLUMN
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.plots import style
from iterlearn.plots.colouring import Colouring as Colouring
from iterlearn.plots.colouring import as_numbers
from iterlearn.plots.colours import ColourKey, by_class, by_grammar
from iterlearn.plots.layout import Layout, lay_out
from iterlearn.plots.placement import Arcs
from iterlearn.plots.words import part_label, trait_label
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.format import depiction

# These are the columns of `RecordedReplicate.lessons`.
GENERATION, SEAT, TEACHER_GENERATION, TEACHER_SEAT, ITEMS = range(5)
_ATTRIBUTE = "attribute:"  # this starts the name of an attribute's column in `result.seats`


class RecordedReplicate:
    """The recorded learners and lessons of one replicate, as arrays by generation and seat.

    Get one from `recorded_replicate`, which caches it.

    Attributes:
        learners: The replicate's rows of the result's `learners`, by generation and then seat.
        point: The entry of `run.json` that describes the run.
        title: The result's title.
        depiction: How to draw the learners' beliefs.
        keys: The ways to colour named grammars, by "class" and by "grammar", where they apply.
        traits: The names of the learners' traits, each of which is a column of `learners`.
        labels: The label of each seat.
        attributes: For each attribute's name, every seat's value as text.
        shape: The numbers of generations and of seats. The generations include the founders, and
            end where the replicate stopped.
    """

    def __init__(self, result: ResultData, replicate: int) -> None:
        reader = reader_of(result)
        self.learners = reader.replicate_rows("learners", replicate)
        self.point = result.info["points"][0]
        self.title = result.title
        self.depiction = depiction(self.point)
        self.keys: dict[str, ColourKey] = {}
        if self.point.get("classes"):
            self.keys["class"] = by_class(result)
        if "grammar" in self.learners:
            self.keys["grammar"] = by_grammar(result)
        self.traits: list[str] = self.point.get("traits", [])
        self.labels = result.seats["seat"].tolist()
        self.attributes: dict[str, list[str]] = {
            column.removeprefix(_ATTRIBUTE): values.fillna("").tolist()
            for column, values in result.seats.items()
            # The table of a sweep also has the attributes that only other points have.
            if column.startswith(_ATTRIBUTE) and values.notna().any()
        }
        self.shape = (len(self.learners) // len(self.labels), len(self.labels))
        self._networks = reader.networks(replicate)
        self._network_starts = sorted(self._networks)
        self._lessons = (
            reader.replicate_rows("lessons", replicate) if reader.has_table("lessons") else None
        )

    def grid(self, column: str) -> Array:
        """Return a column of `learners`, shaped (generations, seats).

        A column of vectors, such as "posterior", is shaped (generations, seats, numbers).
        """
        values = self.learners[column].to_numpy()
        if isinstance(values[0], np.ndarray):
            return np.concatenate(values).reshape(*self.shape, -1)
        return np.asarray(values).reshape(self.shape)

    @cached_property
    def posterior(self) -> Array:
        """Every learner's posterior, shaped (generations, seats, numbers)."""
        return self.grid("posterior")

    @cached_property
    def trait_values(self) -> dict[str, Array]:
        """Each trait's values, shaped (generations, seats), with a third axis for a vector."""
        return {name: self.grid(name) for name in self.traits}

    @cached_property
    def has_newcomers(self) -> bool:
        """Whether anyone took a seat after the founders."""
        return bool(self.grid("born").any())

    @cached_property
    def grammars_change(self) -> bool:
        """Whether any seat's grammar, or its rate, ever differs from its founder's."""
        columns = filter(self.has, ("grammar", "value", "weights", "rate"))
        return any(changes(self.grid(column)) for column in columns)

    @cached_property
    def default_trait(self) -> str | None:
        """The trait that gives the default colours, or None if the grammars do.

        Where grammars never change, it is the first trait that does, with numbers before vectors.
        """
        if not self.traits or self.grammars_change:
            return None
        values = self.trait_values
        changing = (name for name in self.traits if changes(values[name]))
        return min(changing, key=lambda name: values[name].ndim, default=None)

    @property
    def priors_vary(self) -> bool:
        """Whether learners of one type may have different priors."""
        return self.has("prior") or bool(self.point.get("later_priors"))

    def priors(self, generations: Array) -> Array:
        """Return the learners' priors, shaped (generations, seats, numbers), or NaN if unknown."""
        if self.has("prior"):
            priors = self._recorded_priors[generations]
            if self.depiction.form != "listed":
                return priors
            # Bayes' rule accepts weights that do not add up to 1, so an agent may hold such.
            return np.asarray(priors / priors.sum(-1, keepdims=True))
        # Otherwise a learner has the prior that its type had when the learner was born.
        types = self.point["types"]
        changes = self.point.get("later_priors", [])
        first_priors = [learner_type["prior"] for learner_type in types]
        by_era_and_type = np.array([first_priors, *(change["priors"] for change in changes)])
        type_names = [learner_type["name"] for learner_type in types]
        type_codes = self.codes(self.learners["type"], type_names).reshape(self.shape)
        born = self.grid("born")[generations]
        eras = np.searchsorted([change["from"] for change in changes], born, "right")
        return np.asarray(by_era_and_type[eras, type_codes[generations]])

    @cached_property
    def _recorded_priors(self) -> Array:
        """The prior that each learner itself held, shaped (generations, seats, numbers)."""
        return self.grid("prior")

    @property
    def stop_note(self) -> str:
        """A sentence for captions if the replicate stopped early, and otherwise ""."""
        last = self.shape[0] - 1
        if last == self.point["generations"]:
            return ""
        if not last:
            return "This replicate stopped in generation 0, since its founders already agreed."
        return f"This replicate stopped in generation {last:,}, once all agreed."

    def part(self, index: int) -> str:
        """Return the label of one component of a grammar that is a vector, such as "slope"."""
        return part_label(self.point, index)

    def has(self, column: str) -> bool:
        """Return whether this column of `learners` exists and has a value for every learner."""
        return column in self.learners and bool(self.learners[column].notna().all())

    def codes(self, column: pd.Series, names: list[str]) -> Array:
        """Return the index in `names` of each value in `column`, or −1 where it is not there."""
        column = column.astype("category")
        indices = pd.Index(names, dtype=str).get_indexer(column.cat.categories.astype(str))
        return np.asarray(indices[column.cat.codes.to_numpy()])

    def locate(self, generation: int, seat: object | None = None) -> tuple[int, int]:
        """Check a generation and a seat's label, and return them as indices into the arrays.

        Negative generations count from the end, and a seat of None means the first.
        """
        if not -self.shape[0] <= generation < self.shape[0]:
            raise InputError(
                f"there is no generation {generation}. The last is {self.shape[0] - 1}."
            )
        if seat is not None and str(seat) not in self.labels:
            raise InputError(f"there is no seat {str(seat)!r}. The first is {self.labels[0]!r}.")
        return generation % self.shape[0], 0 if seat is None else self.labels.index(str(seat))

    @cached_property
    def _arcs(self) -> dict[int, Arcs | None]:
        """Each network's weights, indexed [learner, teacher], keyed by its first generation.

        A complete network is None.
        """
        seats = pd.Index(self.labels, dtype=str)

        def matrix(edges: pd.DataFrame) -> Arcs:
            labels = (pd.Categorical(edges[end].array) for end in ("learner", "teacher"))
            ends = tuple(seats.get_indexer(end.categories)[end.codes] for end in labels)
            return sparse.csr_array((edges["weight"].to_numpy(), ends), (len(self.labels),) * 2)

        return {
            start: table if table is None else matrix(table)
            for start, table in self._networks.items()
        }

    @cached_property
    def layout(self) -> Layout:
        """The seats' positions, worked out from all the ties that the replicate ever had.

        One layout for all generations keeps the seats still when the network changes.
        """
        matrices = [arcs for arcs in self._arcs.values() if arcs is not None]
        arcs = sum(matrices[1:], matrices[0]) if matrices else None
        return lay_out(len(self.labels), arcs, self.attributes)

    def has_network_of(self, other: "RecordedReplicate") -> bool:
        """Return whether `other` had the same seats and ties throughout, and so the same layout."""
        if (self.labels, self.attributes) != (other.labels, other.attributes):
            return False
        return self._network_starts == other._network_starts and all(
            mine is theirs if mine is None or theirs is None else not (mine != theirs).nnz
            for mine, theirs in zip(self._arcs.values(), other._arcs.values(), strict=True)
        )

    @property
    def is_always_complete(self) -> bool:
        """Whether every seat can teach every other in every generation."""
        return all(edges is None for edges in self._networks.values())

    @property
    def keeps_rewiring(self) -> bool:
        """Whether more networks came and went than the scenario's changes account for."""
        return len(self._networks) > 1 + len(self.point.get("changes", []))

    def network_of(self, generation: int) -> int:
        """Return the first generation of the network that is in force in `generation`."""
        return self._network_starts[bisect_right(self._network_starts, generation) - 1]

    def is_complete(self, generation: int) -> bool:
        """Return whether every seat can teach every other in this generation."""
        return self._networks[self.network_of(generation)] is None

    def layout_at(self, generation: int) -> Layout:
        """Return the seats' fixed positions with the ties that exist in this generation."""
        if len(self._networks) == 1:
            return self.layout
        return self.layout.with_network(self._arcs[self.network_of(generation)])

    @cached_property
    def lessons(self) -> Array:
        """A row for each learner and each teacher that it heard, shaped (rows, 5).

        The columns are the learner's generation and seat, the teacher's generation of birth and
        seat, and the number of items. Rows are sorted by learner, with the teacher that it heard
        most first. There are none if lessons were not recorded.
        """
        if (table := self._lessons) is None or not len(table):
            return np.zeros((0, 5), dtype=np.int64)
        seat, teacher = (self.codes(table[name], self.labels) for name in ("seat", "teacher_seat"))
        rows = np.column_stack(
            [table["generation"], seat, table["teacher_generation"], teacher, table["items"]]
        )
        # Ties are broken at random, or the first seats would seem to teach most.
        tie_breaker = (
            np.random.default_rng(0).random(len(rows)) if self.point["many_teachers"] else seat
        )
        learner = rows[:, GENERATION] * self.shape[1] + seat
        return np.asarray(rows[np.lexsort((tie_breaker, -rows[:, ITEMS], learner))])

    def heard_in(self, rows: Array) -> Array:
        """For each of these rows of `lessons`, return the generation to look its teacher up in.

        That is the generation before the lesson if the teacher still held its seat then, since a
        learner may change after birth. Otherwise it is the teacher's generation of birth.
        """
        previous = rows[:, GENERATION] - 1
        teacher_born = rows[:, TEACHER_GENERATION]
        still_seated = self.grid("born")[previous, rows[:, TEACHER_SEAT]] == teacher_born
        return np.where(still_seated, previous, teacher_born)

    @cached_property
    def starts(self) -> Array:
        """The index of each learner's first row in `lessons`, shaped (generations × seats + 1,).

        With `i = generation * seats + seat`, that learner's rows are `lessons[starts[i] : starts[i
        + 1]]`.
        """
        learner = self.lessons[:, GENERATION] * self.shape[1] + self.lessons[:, SEAT]
        return np.asarray(learner.searchsorted(np.arange(self.shape[0] * self.shape[1] + 1)))

    @cached_property
    def main_lessons(self) -> Array:
        """The rows of `lessons` that link each learner to the teacher that it heard most."""
        return np.asarray(self.lessons[self.starts[:-1][np.diff(self.starts) > 0]])

    @cached_property
    def followed_teacher(self) -> Array:
        """Which of each learner's rows of `lessons` an ancestry follows, counted from `starts`.

        It is the teacher heard most among those who had the learner's grammar. If none had it, or
        if grammars are numbers, it is the one heard most of all. The array is shaped
        (generations × seats,).
        """
        followed = np.zeros(len(self.starts) - 1, dtype=int)
        if not (self.has("grammar") and self.point["many_teachers"]):
            return followed
        rows, seats = self.lessons, self.shape[1]
        grammars = self.learners["grammar"].astype("category").cat.codes.to_numpy()
        learners = rows[:, GENERATION] * seats + rows[:, SEAT]
        teachers = self.heard_in(rows) * seats + rows[:, TEACHER_SEAT]
        agreeing = np.flatnonzero(grammars[teachers] == grammars[learners])
        learners, first = np.unique(learners[agreeing], return_index=True)
        followed[learners] = agreeing[first] - self.starts[learners]
        return followed

    def colouring(self, by: str | None) -> Colouring:
        """Colour every learner by "grammar", "class", "type", "rate", a trait or an attribute.

        With None, named grammars are coloured by class if there are classes, and otherwise by
        grammar. Continuous grammars are coloured as their language says, or else by their rate,
        their value or their first weight.
        """
        if by in self.traits:
            name, values = self._trait_numbers(by)
            return Colouring.of_numbers(name, values, float(values.min()), float(values.max()))
        classes = self.point.get("classes")
        possible = {"class": classes, "rate": self.has("rate"), "grammar": True, "type": True}
        if by is not None and not possible.get(by):
            if attribute := self._attribute_called(by):
                return Colouring.of_attribute(attribute, self.attributes[attribute], self.shape[0])
            offered = [*filter(possible.get, possible), *self.traits]
            raise _not_offered(by, offered, list(self.attributes), "colour")
        if by == "type":
            names = [learner_type["name"] for learner_type in self.point["types"]]
            codes = self.codes(self.learners["type"], names).reshape(self.shape)
            return Colouring.of_categories("type", codes, names, style.group_colour)
        if by != "rate" and self.has("grammar"):
            key = self.keys[by] if by else self.key
            codes = self.learners["grammar"].astype(str).map(key.codes).fillna(-1).to_numpy(int)
            codes = codes.reshape(self.shape)
            return Colouring.of_categories(key.title, codes, key.names, style.colour)
        if by != "rate" and self.has(COLOUR_COLUMN):
            name, values = self.point.get("colour", "grammar"), self.grid(COLOUR_COLUMN)
            return Colouring.of_numbers(name, values, values.min(), values.max())
        if self.has("rate"):
            return Colouring.of_numbers("rate", self.grid("rate"), 0.0, 1.0)
        name = "grammar" if self.has("value") else self.part(0)
        values = self.grid("value") if self.has("value") else self.grid("weights")[..., 0]
        return Colouring.of_numbers(name, values, *np.quantile(values, [0.005, 0.995]))

    def sizes(self, by: str) -> tuple[str, Array]:
        """Return the label and the numbers of the trait or numeric attribute that sizes the seats.

        The numbers are shaped (generations, seats), with NaN where a seat lacks the attribute.
        """
        if by in self.traits:
            return self._trait_numbers(by)
        attribute = self._attribute_called(by)
        if attribute and (numbers := as_numbers(self.attributes[attribute])) is not None:
            return attribute, np.broadcast_to(numbers, self.shape)
        numeric = [name for name, texts in self.attributes.items() if as_numbers(texts) is not None]
        raise _not_offered(by, ["influence", *self.traits], numeric, "size")

    @property
    def key(self) -> ColourKey:
        """The default colours of named grammars: by class if there are classes, else by grammar."""
        return next(iter(self.keys.values()))

    def _trait_numbers(self, trait: str) -> tuple[str, Array]:
        """Return a trait's label and values, shaped (generations, seats). A vector is summed."""
        name, values = trait_label(trait), self.trait_values[trait]
        return (f"sum of {name}", values.sum(axis=-1)) if values.ndim == 3 else (name, values)

    def _attribute_called(self, name: object) -> str | None:
        """Find an attribute by `name` in any letter case, with or without "attribute:" in front."""
        wanted = str(name).removeprefix(_ATTRIBUTE)
        spellings = {attribute.casefold(): attribute for attribute in self.attributes}
        return wanted if wanted in self.attributes else spellings.get(wanted.casefold())


def _not_offered(wanted: str, names: list[str], attributes: list[str], argument: str) -> InputError:
    """Return the error for a `colour` or `size` that is none of these `names` and `attributes`."""
    names = names + [_ATTRIBUTE + name if name in names else name for name in attributes]
    choices = ", ".join(f'"{name}"' for name in names)
    return InputError(f"cannot be {wanted!r} here. Choose from {choices}.", argument)


def changes(values: Array) -> bool:
    """Return whether an array shaped (generations, ...) ever differs from its first generation."""
    return bool((values != values[0]).any())


_replicates_by_result: "weakref.WeakKeyDictionary[ResultData, dict[int, RecordedReplicate]]" = (
    weakref.WeakKeyDictionary()
)


def recorded_replicate(result: ResultData, replicate: int) -> RecordedReplicate:
    """Return a result's `RecordedReplicate`, which is cached for as long as the result lives.

    A layout takes seconds to work out, and every picture must use the same one.
    """
    cached = _replicates_by_result.setdefault(result, {})
    if replicate not in cached:
        cached[replicate] = RecordedReplicate(result, replicate)
    return cached[replicate]


_points_by_result: "weakref.WeakKeyDictionary[ResultData, list[ResultData]]" = (
    weakref.WeakKeyDictionary()
)


def recorded_points(result: ResultData, replicate: int) -> list[ResultData]:
    """Return the points of a sweep at which the learners of this replicate were recorded.

    They are cached for as long as the sweep lives, and so are their recorded replicates.
    """
    if not reader_of(result).has_table("learners"):
        return []
    if result not in _points_by_result:
        _points_by_result[result] = [result.at(x["parameters"]) for x in result.info["points"]]
    rows = result.learners
    settings = rows.loc[rows["replicate"] == replicate, result.swept].drop_duplicates()
    recorded = settings.to_dict("records")
    points = _points_by_result[result]
    return [point for point in points if point.info["points"][0]["parameters"] in recorded]
