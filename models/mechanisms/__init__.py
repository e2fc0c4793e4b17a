"""Mechanisms: whatever happens in a generation besides lessons. Importing this registers them."""

from iterlearn.models.mechanisms.alignment import Alignment
from iterlearn.models.mechanisms.base import Mechanism, MechanismWithOwnKeys, mechanism
from iterlearn.models.mechanisms.conversation import Conversation
from iterlearn.models.mechanisms.inheritance import Inheritance
from iterlearn.models.mechanisms.shocks import Shocks
from iterlearn.models.mechanisms.speakers import Speakers

# These act in this order, and before any that a scenario lists under `[[mechanisms]]`.
WITH_OWN_KEYS: tuple[type[MechanismWithOwnKeys], ...] = (
    Inheritance,
    Conversation,
    Shocks,
    Alignment,
)

__all__ = ["WITH_OWN_KEYS", "Mechanism", "Speakers", "mechanism"]
