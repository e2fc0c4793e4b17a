"""Networks say who may teach whom. Importing this package registers the built-in topologies."""

from iterlearn.networks import topologies  # noqa: F401
from iterlearn.networks.files import places, read  # noqa: F401
from iterlearn.networks.network import Network

__all__ = ["Network"]
