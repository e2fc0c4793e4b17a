"""Limits on the size of inputs and runs. Each is checked before the memory is allocated."""

from iterlearn.base.errors import InputError

SCENARIO_BYTES = 10 * 2**20
FILE_BYTES = 50 * 2**20
FILE_CELLS = 12_000_000  # cells in a user's CSV file
NESTING = 12  # levels of lists, tables or brackets inside each other
GENERATIONS = 1_000_000
REPLICATES = 10_000_000
ITEMS = 10**15  # items in a lesson; this is below 2**53, so floats count them exactly
ITEMS_ONE_BY_ONE = 100_000  # items in a lesson whose items are drawn or stored separately
MIXTURE_TERMS = 2_000_000  # terms that the mixture rule sums for one lesson
RELEARNING_WORK = 200_000_000  # terms that one learner sums in one generation's conversation
SEATS = 10_000_000
NETWORKX_SEATS = 2_000_000  # seats in a network that is built from Python objects
AGENTS = 1_000_000  # agents in one Mesa model
EDGES = 8_000_000  # edges that are read from a file or held by NetworkX
GENERATED_EDGES = 50_000_000  # edges that a built-in topology generates as arrays
TABLE_CELLS = 4_000_000  # cells in a language's table of likelihoods
DIMENSIONS = 100  # weights in the regression language
STATE_CELLS = 100_000_000  # numbers that a simulation holds in memory at once
WEIGHED_ELDERS = 10**11  # times that a preference is asked about an older elder, in one replicate
REPLICATE_ROWS = 200_000_000  # replicates × generations
TRAIT_NUMBERS = 10_000  # numbers in one trait of one speaker
SUBSETS = 200  # sets of seats that are measured separately
SWEEP_POINTS = 10_000
SUMMARY_ROWS = 20_000_000
RECORDED_ROWS = 20_000_000
THEORY_TABLE_CELLS = 30_000_000  # cells in one table that exact theory builds
THEORY_WORK = 3_000_000_000  # cells that exact theory computes, at roughly 10 ns each


def excess(count: float, limit: float, what: str, cure: str) -> str | None:
    """Return an error message if `count` is past the `limit`, and otherwise None."""
    if count <= limit:
        return None
    size = f"{count:,.0f}" if count < 1e18 else "over 10^18"
    return f"{size} {what} is past the limit of {limit:,.0f}. {cure}"


def within(count: float, limit: float, what: str, cure: str, key: str = "") -> None:
    """Raise an InputError if `count` is past the `limit`.

    In the message, `what` names the things counted, `cure` is a sentence of advice, and `key` is
    the scenario key at fault.
    """
    if problem := excess(count, limit, what, cure):
        raise InputError(problem, key)
