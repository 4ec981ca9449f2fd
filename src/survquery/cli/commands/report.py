"""``survquery report``: build the HTML report from saved results."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Rebuild the report and figures of a simulation.

    FOLDER is the --out of `survquery simulate`. Nothing is simulated again. The answer is printed, and
    FOLDER gets report.html and each figure as SVG and PNG.

    \b
    Example:
      survquery report results
    """
    from survquery.report import answer, write_report
    from survquery.simulation import Results

    results = Results.load(folder)
    path = write_report(results, folder)
    click.echo("\n\n".join(map(click.wrap_text, answer(results))))
    click.echo(f"\nThe report is in {path}.", err=True)
