"""``survquery datasets``: list the named cohorts."""

import click


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the source of each cohort.")
def command(as_json: bool) -> None:
    """List the cohorts that can be simulated by name.

    Nothing is downloaded. The name `paper` stands for the paper's eight cohorts, and `survset` for
    every usable cohort of SurvSet.

    \b
    Example:
      survquery datasets
      survquery simulate grace vlbw --out results
    """
    from survquery.datasets import list_datasets, survset
    from survquery.errors import MissingExtraError

    table = list_datasets()
    if as_json:
        click.echo(table.to_json(orient="records", indent=2))
    else:
        width = table["dataset"].str.len().max()
        click.echo(f"{'dataset':{width}}  subjects  predictors  events  paper")
        for row in table[table["problem"] == ""].itertuples():
            sizes = f"{row.subjects:8,}  {row.predictors:10,}  {row.events:6,}"
            click.echo(f"{row.dataset:{width}}  {sizes}{'  yes' if row.paper else ''}")
        click.echo("\nCan't be loaded:")
        for row in table[table["problem"] != ""].itertuples():
            click.echo(f"{row.dataset:{width}}  {row.problem}")
    try:
        survset.names()
    except MissingExtraError as missing:
        click.echo(f"\n{missing}", err=True)
