"""``survquery report``: the HTML report of a live study, or of a simulation's saved results."""

from pathlib import Path

import click

from survquery.cli import studies
from survquery.cli.commands.evaluate import at_option


@click.command()
@click.argument("path", metavar="STUDY|FOLDER", type=click.Path(exists=True, path_type=Path))
@click.option("--out", type=studies.FILE, help="The study's report (default: STUDY-report.html beside it).")
@at_option
@studies.as_of_option
def command(path: Path, out: Path | None, at: tuple[float, ...], as_of: str | None) -> None:
    """Write the report of a live study, or rebuild that of a simulation.

    A STUDY's report is one HTML file with its progress, the figures of `survquery evaluate`, the predictors
    that matter most, who was asked, and a methods paragraph. It holds no IDs or contact details.

    FOLDER is the --out of `survquery simulate`. Nothing is simulated again. The answer is printed, and
    FOLDER gets report.html and each figure as SVG and PNG.

    \b
    Example:
      survquery report study.db --at 365 --out report.html
      survquery report results
    """
    if path.is_file():
        from survquery.report import write_study_report

        written = write_study_report(studies.open_study(path), out, at, as_of=as_of)
    elif out or at or as_of:
        raise click.UsageError(
            "--out, --at and --as-of are for a study. A simulation's report goes in its folder."
        )
    else:
        from survquery.report import answer, write_report
        from survquery.simulation import Results

        results = Results.load(path)
        written = write_report(results, path)
        click.echo("\n\n".join(map(click.wrap_text, answer(results))))
    click.echo(f"The report is in {written}.", err=True)
