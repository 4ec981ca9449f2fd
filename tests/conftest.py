import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from survquery.cli import main

# The first example of a test may wait for Numba, so there is no deadline.
settings.register_profile(
    "survquery",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("survquery")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in an empty folder. An exception that a user would see as a traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
