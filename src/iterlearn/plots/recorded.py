"""One recorded replicate as arrays by generation and seat, shared by the pictures and the page."""

import weakref
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from scipy import sparse

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.plots import style
from iterlearn.plots.colours import Key, by_class, by_grammar
from iterlearn.plots.layout import Arcs, Layout, lay_out
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.format import depiction


@dataclass
class Colouring:
    """`shade[generation, seat]` indexes `palette`. The key is either names or a range."""

    name: str
    shade: Array
    palette: list[str]
    names: list[str]
    span: tuple[float, float] | None = None
    values: Array | None = None  # the numbers themselves, which the shades clip and round

    def explain(self, ax: Axes) -> None:
        if self.span is None:
            dots = [Line2D([], [], marker="o", linestyle="", color=c) for c in self.palette]
            style.legend(ax, dots[: len(self.names)], self.names, self.name)
        else:
            whole: Any = ax.get_figure()
            scale = ScalarMappable(Normalize(*self.span), style.SCALE)
            whole.colorbar(scale, ax=ax, label=style.literal(self.name), shrink=0.7)


class RecordedReplicate:
    def __init__(self, result: ResultData, replicate: int) -> None:
        self.learners = reader_of(result).replicate_rows("learners", replicate)
        self.point, self.title = result.info["points"][0], result.title
        self.depiction = depiction(self.point)
        self.keys: dict[str, Key] = {}
        if self.point.get("classes"):
            self.keys["class"] = by_class(result)
        if "grammar" in self.learners:
            self.keys["grammar"] = by_grammar(result)
        self.labels = result.seats["seat"].tolist()
        self.shape = (
            len(self.learners) // len(self.labels),
            len(self.labels),
        )  # it may have stopped
        self._networks = reader_of(result).networks(replicate)
        self._lessons = (
            reader_of(result).replicate_rows("lessons", replicate)
            if reader_of(result).has_table("lessons")
            else None
        )

    def grid(self, column: str) -> Array:
        values = self.learners[column].to_numpy()
        if column in ("prior", "posterior", "weights"):
            return np.concatenate(values).reshape(*self.shape, -1)
        return values.reshape(self.shape)  # type: ignore[no-any-return]

    @cached_property
    def posterior(self) -> Array:
        return self.grid("posterior")

    @property
    def priors_vary(self) -> bool:
        """Whether learners of one type may have different priors."""
        return self.has("prior") or bool(self.point.get("later_priors"))

    def priors(self, generations: Array) -> Array:
        """Return the learners' priors, shaped (generations, seats, numbers), or NaN if unknown."""
        if self.has("prior"):
            own = self._own_priors[generations]
            # Bayes' rule accepts weights that do not add up to 1, so an agent may hold such.
            return own / own.sum(-1, keepdims=True) if self.depiction.form == "listed" else own
        types, later = self.point["types"], self.point.get("later_priors", [])
        by_era = np.array([[x["prior"] for x in types], *(era["priors"] for era in later)])
        codes = self.codes(self.learners["type"], [x["name"] for x in types]).reshape(self.shape)
        eras = np.searchsorted([x["from"] for x in later], self.grid("born")[generations], "right")
        return np.asarray(by_era[eras, codes[generations]])

    @cached_property
    def _own_priors(self) -> Array:
        return self.grid("prior")

    @property
    def stop_note(self) -> str:
        """A sentence for captions if the replicate stopped before the last generation, or ""."""
        last = self.shape[0] - 1
        if last == self.point["generations"]:
            return ""
        if not last:
            return "This replicate stopped in generation 0, since its founders already agreed."
        return f"This replicate stopped in generation {last:,}, once all agreed."

    def part(self, index: int) -> str:
        """What an entry of a vector is called."""
        names = self.depiction.names
        return f"rate of {names[index]}" if names else f"{self.depiction.part} {index}"

    def has(self, column: str) -> bool:
        return column in self.learners and bool(self.learners[column].notna().all())

    def codes(self, column: Any, names: list[str]) -> Array:
        """The place of each cell among `names`, or −1."""
        column = column.astype("category")
        places = pd.Index(names, dtype=str).get_indexer(column.cat.categories.astype(str))
        return np.asarray(places[column.cat.codes.to_numpy()])

    def locate(self, generation: int, seat: object | None = None) -> tuple[int, int]:
        """Negative generations count from the end, and no seat means the first."""
        if not -self.shape[0] <= generation < self.shape[0]:
            raise InputError(
                f"there is no generation {generation}. The last is {self.shape[0] - 1}."
            )
        if seat is not None and str(seat) not in self.labels:
            raise InputError(f"there is no seat {str(seat)!r}. The first is {self.labels[0]!r}.")
        return generation % self.shape[0], 0 if seat is None else self.labels.index(str(seat))

    @cached_property
    def _arcs(self) -> dict[int, Arcs | None]:
        def matrix(edges: pd.DataFrame) -> Arcs:
            ends = tuple(self.codes(edges[end], self.labels) for end in ("learner", "teacher"))
            return sparse.csr_array((edges["weight"].to_numpy(), ends), (len(self.labels),) * 2)

        return {start: x if x is None else matrix(x) for start, x in self._networks.items()}

    @cached_property
    def layout(self) -> Layout:
        """Of all the ties that there ever were, so that seats stay put when they change."""
        wired = [arcs for arcs in self._arcs.values() if arcs is not None]
        return lay_out(len(self.labels), sum(wired[1:], wired[0]) if wired else None)

    def network_of(self, generation: int) -> int:
        """The generation from which its network held."""
        return max(start for start in self._networks if start <= generation)

    def is_complete(self, generation: int) -> bool:
        return self._networks[self.network_of(generation)] is None

    def layout_at(self, generation: int) -> Layout:
        if len(self._networks) == 1:
            return self.layout
        return self.layout.wired(self._arcs[self.network_of(generation)])

    @cached_property
    def lessons(self) -> Array:
        """Rows of generation, seat, teacher's generation, teacher's seat and items.

        They are ordered by learner, with its most heard teacher first.
        """
        if (table := self._lessons) is None or not len(table):
            return np.zeros((0, 5), dtype=np.int64)
        seat, teacher = (self.codes(table[name], self.labels) for name in ("seat", "teacher_seat"))
        rows = np.column_stack(
            [table["generation"], seat, table["teacher_generation"], teacher, table["items"]]
        )
        # Ties are broken at random, or the first seats would seem to teach most.
        luck = np.random.default_rng(0).random(len(rows)) if self.point["many_teachers"] else seat
        return np.asarray(rows[np.lexsort((luck, -rows[:, 4], rows[:, 0] * self.shape[1] + seat))])

    def heard_in(self, rows: Array) -> Array:
        """For rows of `lessons`, the generation whose record shows the teacher as it taught."""
        before = rows[:, 0] - 1
        return np.where(self.grid("born")[before, rows[:, 3]] == rows[:, 2], before, rows[:, 2])

    @cached_property
    def starts(self) -> Array:
        """Where each learner's rows of `lessons` start, by generation × seat, with an end."""
        learner = self.lessons[:, 0] * self.shape[1] + self.lessons[:, 1]
        return np.asarray(learner.searchsorted(np.arange(self.shape[0] * self.shape[1] + 1)))

    @cached_property
    def main_lessons(self) -> Array:
        """Each learner's row for the teacher that it heard most."""
        return np.asarray(self.lessons[self.starts[:-1][np.diff(self.starts) > 0]])

    def colouring(self, by: str | None) -> Colouring:
        classes = self.point.get("classes")
        possible = {"class": classes, "rate": self.has("rate"), "grammar": True, "type": True}
        if by is not None and not possible.get(by):
            known = ", ".join(f'"{name}"' for name, offered in possible.items() if offered)
            raise InputError(f"cannot be {by!r} here. Choose from {known}.", "colour")
        if by == "type":
            return self._named("type", [each["name"] for each in self.point["types"]])
        if by != "rate" and self.has("grammar"):
            key = self.keys[by] if by else self.key
            codes = self.learners["grammar"].astype(str).map(key.codes).fillna(-1).to_numpy(int)
            return self._keyed(key.title, codes, key.names)
        if self.has("rate"):
            name, values, span = "rate", self.grid("rate"), (0.0, 1.0)
        else:
            name = "grammar" if self.has("value") else self.part(0)
            values = self.grid("value") if self.has("value") else self.grid("weights")[..., 0]
            low, high = np.quantile(values, [0.005, 0.995])
            span = (low, high if high > low else low + abs(low) + 1)
        shade = np.clip((values - span[0]) / (span[1] - span[0]), 0, 1) * 255
        return Colouring(name, shade.round().astype(np.uint8), style.ramp(256), [], span, values)

    @property
    def key(self) -> Key:
        """Of named grammars: by class, if there are classes."""
        return next(iter(self.keys.values()))

    def _named(self, column: str, names: list[str]) -> Colouring:
        return self._keyed(column, self.codes(self.learners[column], names), names)

    def _keyed(self, name: str, codes: Array, names: list[str]) -> Colouring:
        coloured = names[: len(style.PALETTE)]
        other = (codes < 0) | (codes >= len(coloured))
        shade = np.where(other, len(coloured), codes).astype(np.uint8).reshape(self.shape)
        key = [*coloured, "other"] if other.any() else coloured
        return Colouring(name, shade, [*style.PALETTE[: len(coloured)], style.OTHER], key)


_known: "weakref.WeakKeyDictionary[ResultData, dict[int, RecordedReplicate]]" = (
    weakref.WeakKeyDictionary()
)


def recorded_replicate(result: ResultData, replicate: int) -> RecordedReplicate:
    """Kept with its result, since a layout takes seconds and every picture must use the same."""
    known = _known.setdefault(result, {})
    if replicate not in known:
        known[replicate] = RecordedReplicate(result, replicate)
    return known[replicate]
