import subprocess
import sys

HELP_OF_EVERY_COMMAND = """
import sys
from survquery.cli import main
for name in ["--help", *main.list_commands(None)]:
    main([name, "--help"], standalone_mode=False)
print("loaded:", *sorted({"numpy", "pandas", "numba", "sklearn", "matplotlib", "flask"} & set(sys.modules)))
"""


def test_help_loads_no_heavy_library():
    result = subprocess.run(
        [sys.executable, "-c", HELP_OF_EVERY_COMMAND], capture_output=True, text=True, check=True
    )
    assert result.stdout.splitlines()[-1] == "loaded:"
