"""What can be learned. Importing this package registers the built-in languages."""

from iterlearn.agents.languages import (  # noqa: F401
    clitics,
    finite,
    frequency,
    gaussian,
    portuguese,
    rafferty,
    regression,
)
