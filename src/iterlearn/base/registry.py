"""The one door through which built-in and plug-in kinds enter scenarios."""

import dataclasses
import functools
import inspect
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import entry_points
from typing import Any, Generic, TypeVar, get_type_hints, overload

from pydantic import ValidationError, create_model

from iterlearn.base.errors import InputError, Notice, brief, suggestion
from iterlearn.base.fields import Table, key_names, plain, validated
from iterlearn.base.overrides import is_built_in
from iterlearn.base.reading import note_use

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


@dataclasses.dataclass(frozen=True)
class Kind:
    """A registered function or class. Its parameters are its scenario keys."""

    name: str
    noun: str
    maker: Callable[..., Any]
    wants: tuple[str, ...]  # the parameters that iterlearn fills in, not the scenario
    batched: bool

    def __str__(self) -> str:
        return f"{self.noun} {self.name!r}"

    @property
    def built_in(self) -> bool:
        return is_built_in(self.maker)

    @property
    def keys(self) -> Collection[str]:
        """Those that a scenario may give it."""
        return key_names(_keys(self))

    @property
    def defaults(self) -> dict[str, object]:
        """The values of the keys that a scenario may leave out."""
        fields = _keys(self).model_fields.items()
        return {x.alias or name: x.default for name, x in fields if not x.is_required()}

    def accepts(self, key: str, value: object) -> bool:
        """Whether the value suits the key, whatever the other keys are."""
        try:
            _keys(self).model_validate({key: value})
        except ValidationError as failure:
            return not any(error["loc"][0] == key for error in failure.errors())
        return True

    @contextmanager
    def blamed(self, given: object) -> Iterator[None]:
        """Report whatever a plug-in raises as its fault, with the input that caused it."""
        try:
            yield
        except Exception as error:
            if self.built_in or isinstance(error, InputError | MemoryError):
                raise
            raise self.fault(f"raised {brief(error)}", given) from error

    def fault(self, what: str, given: object) -> InputError:
        return InputError(f"the {self} {what}. Its input was {brief(given, 300)}.")


class Registry(Generic[T]):
    """The kinds of one pluggable thing. Calling it registers a function or a dataclass."""

    def __init__(
        self,
        noun: str,
        make: Callable[[Kind, dict[str, Any]], T],
        offers: Collection[str] = (),
        positional: bool = False,
        doc: str = "",
    ) -> None:
        """`offers` are arguments a function gets by naming them; `positional` gives its first."""
        self.noun, self._make, self._offers, self._positional = noun, make, offers, positional
        self.kinds: dict[str, Kind] = {}
        self.__doc__ = doc  # what `help(iterlearn.policy)` shows

    @overload
    def __call__(self, maker: F, /) -> F: ...
    @overload
    def __call__(self, /, *, name: str = "", batched: bool = False) -> Callable[[F], F]: ...
    def __call__(self, maker: Any = None, /, *, name: str = "", batched: bool = False) -> Any:
        if maker is None:
            return functools.partial(self, name=name, batched=batched)
        if not (inspect.isfunction(maker) or inspect.isclass(maker)):
            raise InputError(f"a {self.noun} is a function or a class, not {brief(maker)}.")
        if inspect.isclass(maker) and "__dataclass_fields__" not in vars(maker):
            # A subclass of a class whose keys are not its fields keeps that class's constructor.
            maker = dataclasses.dataclass(eq=False, init=_by_fields(maker))(maker)
        name = (name or maker.__name__).lower()
        taken = self.kinds.get(name)
        # The same definition may come twice, as when a notebook cell is run again.
        if taken and _origin(taken.maker) != _origin(maker):
            raise InputError(
                f"the name of the {taken} is taken by {_origin(taken.maker)}. "
                f"Rename {_origin(maker)}, or register it with name='...'."
            )
        parameters = list(inspect.signature(maker).parameters)
        wants: list[str] = []
        if inspect.isfunction(maker):
            if self._positional and not parameters:
                raise InputError(f"the {self.noun} {name!r} needs at least one argument.")
            wants = parameters[:1] if self._positional else []
            wants += [p for p in parameters[len(wants) :] if p in self._offers]
        self.kinds[name] = Kind(name, self.noun, maker, tuple(wants), batched)
        return maker

    def described(self, value: Any) -> dict[str, Any] | None:
        """A registered function, a partial of one, or an instance, as a table with `kind`."""
        if isinstance(value, functools.partial) and not value.args:
            inner = self.described(value.func)
            return inner and inner | plain(value.keywords)
        for kind in self.kinds.values():
            if value is kind.maker:
                return {"kind": kind.name}
            if type(value) is kind.maker:
                fields = _keys(kind).model_fields.items()
                keys = {field.alias or key: plain(getattr(value, key)) for key, field in fields}
                return {"kind": kind.name} | keys
        return None

    def as_table(self, value: Any) -> dict[str, Any]:
        """A name or a table, as a table with `kind`."""
        if isinstance(value, str):
            return {"kind": value.strip().lower()}
        if not isinstance(value, Mapping):
            raise InputError(f"needs a name, or a table with `kind`, not {brief(value)}.")
        if not isinstance(value.get("kind"), str):
            raise InputError(f"needs a name. Choose from {', '.join(self.kinds)}.", "kind")
        return {**value, "kind": value["kind"].strip().lower()}

    def every(self) -> dict[str, Kind]:
        """The kinds, with those of installed packages."""
        _load_entry_points()
        return self.kinds

    def find(self, name: str) -> Kind:
        if name not in self.kinds:
            _load_entry_points()
        if name not in self.kinds:
            raise InputError(
                f"unknown {self.noun} {brief(name)}. {suggestion(name, self.kinds)} "
                "If it is your own, load it with --plugin FILE."
            )
        return self.kinds[name]

    def build(self, value: Any) -> T:
        given = self.as_table(value)
        kind = self.find(given.pop("kind"))
        try:
            keys = dict(validated(_keys(kind), given))
        except InputError as error:
            raise type(error)(f"{error.problem} (In the {kind}.)", error.key) from None
        note_use(kind)
        with kind.blamed(keys):
            return self._make(kind, keys)


def _by_fields(maker: type) -> bool:
    """Whether a class's constructor is, or is to be, made from its annotated fields."""
    return bool(getattr(getattr(maker, "__dataclass_params__", None), "init", True))


def _origin(maker: Callable[..., Any]) -> str:
    return f"{maker.__module__}.{maker.__qualname__}"


@functools.cache
def _keys(kind: Kind) -> type[Table]:
    try:
        hints = get_type_hints(kind.maker, include_extras=True)
        if inspect.isclass(kind.maker) and not _by_fields(kind.maker):
            hints = get_type_hints(kind.maker.__init__, include_extras=True)
    except NameError:
        hints = {}
    fields: dict[str, Any] = {}
    for name, parameter in inspect.signature(kind.maker).parameters.items():
        if name in kind.wants or parameter.kind in (
            parameter.VAR_POSITIONAL,
            parameter.VAR_KEYWORD,
        ):
            continue
        default = ... if parameter.default is parameter.empty else parameter.default
        # Without a hint, a numeric default admits any number, and whole ones stay whole.
        implied = {float: float, int: int | float, bool: bool, str: str}.get(type(default), Any)
        fields[name] = (hints.get(name, implied), default)
    return create_model("Keys", __base__=Table, **fields)


@functools.cache
def _load_entry_points() -> None:
    for entry in entry_points(group="iterlearn.plugins"):
        try:
            entry.load()
        except Exception as error:  # one broken package must not hide the others
            text = f"The installed plug-in {entry.value} failed to load: {error}"
            warnings.warn(text, Notice, stacklevel=2)
