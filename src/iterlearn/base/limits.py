"""The stated limits. Each is checked before anything of that size is allocated."""

from iterlearn.base.errors import InputError

SCENARIO_BYTES = 10 * 2**20
FILE_BYTES = 50 * 2**20
FILE_CELLS = 12_000_000
NESTING = 12
GENERATIONS = 1_000_000
REPLICATES = 10_000_000
ITEMS = 10**15  # below 2**53, so floats count items exactly
ITEMS_ONE_BY_ONE = 100_000
MIXTURE_TERMS = 2_000_000
SEATS = 10_000_000
NETWORKX_SEATS = 2_000_000
AGENTS = 1_000_000
EDGES = 8_000_000
GENERATED_EDGES = 50_000_000
TABLE_CELLS = 4_000_000
DIMENSIONS = 100
STATE_CELLS = 100_000_000
REPLICATE_ROWS = 200_000_000
TRAIT_NUMBERS = 10_000  # in one trait of one speaker
SUBSETS = 200
SWEEP_POINTS = 10_000
SUMMARY_ROWS = 20_000_000
RECORDED_ROWS = 20_000_000
THEORY_TABLE_CELLS = 30_000_000
THEORY_WORK = 3_000_000_000  # in cells, at roughly 10 ns each


def excess(count: float, limit: float, what: str, cure: str) -> str | None:
    """The message for a size that is past its limit, or None."""
    if count <= limit:
        return None
    size = f"{count:,.0f}" if count < 1e18 else "over 10^18"
    return f"{size} {what} is past the limit of {limit:,.0f}. {cure}"


def within(count: float, limit: float, what: str, cure: str, key: str = "") -> None:
    """Refuse a size that is past its limit."""
    if problem := excess(count, limit, what, cure):
        raise InputError(problem, key)
