"""``python -m survquery`` is the ``survquery`` command."""

from survquery.cli import main

if __name__ == "__main__":
    main()
