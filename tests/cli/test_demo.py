from tests.simulation.cohorts import contents


def test_the_demo_ends_with_a_table_and_a_report_and_can_be_run_twice(run):
    first = run("demo")
    assert first.exit_code == 0, first.output
    assert [line.split()[1:3] for line in first.stdout.splitlines()[1:4]] == [
        ["default", "default"],
        ["forest", "variance+density"],
        ["default", "random"],
    ]
    files = contents("survquery-demo")
    assert "report.html" in files

    second = run("demo")
    assert (second.exit_code, second.stdout) == (0, first.stdout)
    assert contents("survquery-demo") == files
