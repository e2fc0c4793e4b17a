"""Registries of the things that a scenario can name with `kind`, whether built in or a user's."""

import dataclasses
import functools
import inspect
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import entry_points
from typing import Any, Generic, NamedTuple, TypeVar, get_type_hints, overload

from pydantic import ValidationError, create_model

from iterlearn.base.errors import InputError, Notice, brief, raised_at, suggestion, worded
from iterlearn.base.fields import Table, key_names, plain, validated
from iterlearn.base.overrides import is_built_in
from iterlearn.base.plugin_code import EXAMPLE_MODULE
from iterlearn.base.reading import note_use, notice

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., object])


class Inputs(NamedTuple):
    """The names by which a registered function can ask iterlearn for its arguments.

    A parameter with any other name is a scenario key.

    Args:
        always: A parameter with one of these names is always filled in.
        unless_default: A parameter with one of these names is filled in only if it has no default.
            An earlier release did not offer them, so a plug-in may already use one as a key.
        main: The input that a first parameter gets if its name is not on offer, such as the
            posterior in `def sharpen(p)`. It can also be asked for by name.
    """

    always: Collection[str] = ()
    unless_default: Collection[str] = ()
    main: str | None = None

    def filled_in(self, function: Callable[..., object]) -> dict[str, str]:
        """Map each parameter that iterlearn fills in to the name of the input that it gets."""
        parameters = inspect.signature(function).parameters
        filled = {
            name: name
            for name, parameter in parameters.items()
            if name in self.always
            or (name in (*self.unless_default, self.main) and parameter.default is parameter.empty)
        }
        first = next(iter(parameters), None)
        if self.main and first and first not in filled and self.main not in filled:
            return {first: self.main} | filled
        return filled


class Key(NamedTuple):
    """One scenario key of a kind, with its type. The default is `...` if the key is required."""

    name: str
    hint: object
    default: object


@dataclasses.dataclass(frozen=True)
class Kind:
    """One registered function or class, such as the policy `map`.

    Args:
        name: What scenarios call it.
        noun: What sort of thing it is, such as "policy".
        maker: The function or class itself.
        filled: Pairs of a parameter and the input that iterlearn passes for it. All the other
            parameters are scenario keys.
        batched: Whether the function takes many learners or populations in one call.
        declared_keys: Its scenario keys, if they are not the parameters of `maker`.
    """

    name: str
    noun: str
    maker: Callable[..., Any]
    filled: tuple[tuple[str, str], ...]
    batched: bool
    declared_keys: tuple[Key, ...] | None = dataclasses.field(default=None, compare=False)

    def __str__(self) -> str:
        return f"{self.noun} {self.name!r}"

    @property
    def built_in(self) -> bool:
        return is_built_in(self.maker)

    @property
    def from_an_example(self) -> bool:
        """Whether it was registered by the plug-in file of a bundled example."""
        return self.maker.__module__.startswith(EXAMPLE_MODULE)

    @property
    def is_class(self) -> bool:
        return inspect.isclass(self.maker)

    @functools.cached_property
    def wants(self) -> tuple[str, ...]:
        """The names of the inputs that the function asks iterlearn for."""
        return tuple(name for _, name in self.filled)

    @property
    def keys(self) -> Collection[str]:
        """The keys that a scenario may give this kind."""
        return key_names(_key_schema(self))

    @property
    def defaults(self) -> dict[str, object]:
        """The values of the keys that a scenario may leave out."""
        fields = _key_schema(self).model_fields.items()
        return {x.alias or name: x.default for name, x in fields if not x.is_required()}

    def accepts(self, key: str, value: object) -> bool:
        """Say whether the value suits the key, whatever the other keys are."""
        try:
            _key_schema(self).model_validate({key: value})
        except ValidationError as failure:
            return not any(error["loc"][0] == key for error in failure.errors())
        return True

    def call(self, inputs: Mapping[str, object], keys: Mapping[str, object]) -> object:
        """Call the function with the `inputs` that it asks for, and with its scenario `keys`."""
        arguments = {parameter: inputs[name] for parameter, name in self.filled}
        first = self._positional_first
        leading = [arguments.pop(first)] if first in arguments else []
        return self.maker(*leading, **arguments, **keys)

    @functools.cached_property
    def _positional_first(self) -> str:
        """The name of the first parameter if it can be passed by position, or else ""."""
        first = next(iter(inspect.signature(self.maker).parameters.values()), None)
        return first.name if first and first.kind < first.KEYWORD_ONLY else ""

    @contextmanager
    def blamed(self, given: object) -> Iterator[None]:
        """Turn whatever a plug-in raises into an error that names it and shows its input."""
        try:
            yield
        except Exception as error:
            if self.built_in or isinstance(error, InputError | MemoryError):
                raise
            raise self.fault(raised_at(error, self.maker), given) from error

    def fault(self, what: str, given: object) -> InputError:
        """Make the error that says `what` this plug-in did wrong when it was `given` an input."""
        return InputError(f"the {self} {what}. Its input was {brief(given, 300)}.")


class Registry(Generic[T]):
    """All the kinds of one pluggable thing, such as policies. It is also their decorator."""

    def __init__(
        self,
        noun: str,
        make: Callable[[Kind, dict[str, object]], T],
        inputs: Inputs = Inputs(),  # noqa: B008  (it is a tuple)
        doc: str = "",
    ) -> None:
        """`make` turns a kind and the values of its keys into the object that a run uses."""
        self.noun, self._make, self._inputs = noun, make, inputs
        self.kinds: dict[str, Kind] = {}
        self.__doc__ = doc  # what `help(iterlearn.policy)` shows

    @overload
    def __call__(self, maker: F, /) -> F: ...
    @overload
    def __call__(self, /, *, name: str = "", batched: bool = False) -> Callable[[F], F]: ...
    def __call__(self, maker: object = None, /, *, name: str = "", batched: bool = False) -> object:
        if maker is None:
            return functools.partial(self, name=name, batched=batched)
        filled: dict[str, str] = {}
        keys = None
        if inspect.isfunction(maker):
            filled = self._inputs.filled_in(maker)
        elif inspect.isclass(maker):
            keys = self.keys_of_class(maker)
        else:
            raise InputError(f"a {self.noun} is a function or a class, not {brief(maker)}.")
        name = (name or maker.__name__).lower()
        if self._inputs.main and inspect.isfunction(maker) and not filled:
            raise InputError(f"the {self.noun} {name!r} needs at least one argument.")
        self._add(Kind(name, self.noun, maker, tuple(filled.items()), batched, keys))
        return maker

    def keys_of_class(self, maker: type) -> tuple[Key, ...] | None:
        """Make a class a dataclass, and return None since its constructor then takes its keys."""
        if "__dataclass_fields__" not in vars(maker):
            _restore_missing_defaults(maker)
            # A subclass of a class whose keys are not its fields keeps that class's constructor.
            dataclasses.dataclass(eq=False, init=_is_made_from_fields(maker))(maker)
        return None

    def _add(self, kind: Kind) -> None:
        """Register a kind. A user's own may take the name of an example's, but of no other."""
        taken = self.kinds.get(kind.name)
        # The same definition may come twice, as when a notebook cell is run again.
        is_clash = taken and _full_name(taken.maker) != _full_name(kind.maker)
        if taken and is_clash and not taken.from_an_example:
            if kind.from_an_example:
                notice(f"Your own {kind} is used in place of the example's.")
                return
            raise InputError(
                f"the name of the {taken} is taken by {_full_name(taken.maker)}. "
                f"Rename {_full_name(kind.maker)}, or register it with name='...'."
            )
        self.kinds[kind.name] = kind

    def described(self, value: object) -> dict[str, object] | None:
        """Write a registered function, a partial of one, or an instance as a table with `kind`.

        Returns None if the value is not registered here.
        """
        if isinstance(value, functools.partial) and not value.args:
            inner = self.described(value.func)
            return inner and inner | plain(value.keywords)
        for kind in self.kinds.values():
            if value is kind.maker:
                return {"kind": kind.name}
            if type(value) is kind.maker:
                fields = _key_schema(kind).model_fields.items()
                keys = {field.alias or key: plain(getattr(value, key)) for key, field in fields}
                return {"kind": kind.name} | keys
        return None

    def as_table(self, value: object) -> dict[str, Any]:
        """Write a scenario's value, which may be a bare name, as a table with `kind`."""
        if isinstance(value, str):
            return {"kind": value.strip().lower()}
        if not isinstance(value, Mapping):
            raise InputError(f"needs a name, or a table with `kind`, not {brief(value)}.")
        if not isinstance(value.get("kind"), str):
            raise InputError(f"needs a name. Choose from {', '.join(self.kinds)}.", "kind")
        return {**value, "kind": value["kind"].strip().lower()}

    def every(self) -> dict[str, Kind]:
        """Return all the kinds by name, including those that installed packages provide."""
        _load_entry_points()
        return self.kinds

    def find(self, name: str) -> Kind:
        """Return the kind with that name, or raise an error that suggests another."""
        if name not in self.kinds:
            _load_entry_points()
        if name not in self.kinds:
            loader = worded("`iterlearn.load_plugin(FILE)`", "--plugin FILE")
            raise InputError(
                f"unknown {self.noun} {brief(name)}. {suggestion(name, self.kinds)} "
                f"If it is your own, load it with {loader}."
            )
        return self.kinds[name]

    def build(self, value: object) -> T:
        """Check a scenario's name or table against its kind's keys, and make the object."""
        given = self.as_table(value)
        kind = self.find(given.pop("kind"))
        try:
            keys = dict(validated(_key_schema(kind), given))
        except InputError as error:
            raise type(error)(f"{error.problem} (In the {kind}.)", error.key) from None
        note_use(kind)
        with kind.blamed(keys):
            return self._make(kind, keys)


def _restore_missing_defaults(maker: type) -> None:
    """Mend the fields that a class inherits from one that has been pickled and loaded again.

    Loading replaces `dataclasses.MISSING` with a copy, which a subclass would take for a default.
    """
    for field in getattr(maker, "__dataclass_fields__", {}).values():
        for name in ("default", "default_factory"):
            if isinstance(getattr(field, name), type(dataclasses.MISSING)):
                setattr(field, name, dataclasses.MISSING)


def _is_made_from_fields(maker: type) -> bool:
    """Say whether a class's constructor is, or is to be, generated from its annotated fields."""
    return bool(getattr(getattr(maker, "__dataclass_params__", None), "init", True))


def _full_name(maker: Callable[..., object]) -> str:
    return f"{maker.__module__}.{maker.__qualname__}"


@functools.cache
def _key_schema(kind: Kind) -> type[Table]:
    """Make the pydantic model that checks a kind's scenario keys, from its signature."""
    fields: dict[str, Any] = {x.name: (x.hint, x.default) for x in kind.declared_keys or ()}
    if kind.declared_keys is not None:
        return create_model("Keys", __base__=Table, **fields)
    try:
        hints = get_type_hints(kind.maker, include_extras=True)
        if inspect.isclass(kind.maker) and not _is_made_from_fields(kind.maker):
            hints = get_type_hints(kind.maker.__init__, include_extras=True)
    except NameError:
        hints = {}
    for name, parameter in inspect.signature(kind.maker).parameters.items():
        is_starred = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if is_starred or name in dict(kind.filled):
            continue
        default = ... if parameter.default is parameter.empty else parameter.default
        # Without a hint, a numeric default admits any number, and whole ones stay whole.
        implied = {float: float, int: int | float, bool: bool, str: str}.get(type(default), Any)
        fields[name] = (hints.get(name, implied), default)
    return create_model("Keys", __base__=Table, **fields)


@functools.cache
def _load_entry_points() -> None:
    """Import the plug-ins that installed packages advertise, which registers their kinds."""
    for entry in entry_points(group="iterlearn.plugins"):
        try:
            entry.load()
        except Exception as error:  # one broken package must not hide the others
            text = f"The installed plug-in {entry.value} failed to load: {error}"
            warnings.warn(text, Notice, stacklevel=2)
