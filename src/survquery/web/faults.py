"""Logging the program's own faults, without anybody's data."""

import logging
import traceback

logger = logging.getLogger(__name__)

FAULT = "survquery has run into a fault of its own. The terminal where it runs shows where."


def log_fault(error: Exception) -> None:
    """Log an error's kind and place. Its message is left out, as it may quote an ID or a contact detail."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    logger.error("The page ran into a fault (%s):\n%s", type(error).__name__, frames)
