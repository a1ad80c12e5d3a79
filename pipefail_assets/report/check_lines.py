"""What was read and found, in lines for the terminal."""

from collections.abc import Iterator

import pandas as pd

from pipefail_assets.intake import findings
from pipefail_assets.intake.findings import counted
from pipefail_assets.network.purposes import RETURN, SUPPLY
from pipefail_assets.study.folder import Study
from pipefail_assets.study.measures import Measures
from pipefail_assets.warehouse.store import Warehouse

_BAR_WIDTH = 40
# The rest of a run's closing lines already say these.
_SAID_BY_A_RUN = (findings.rows_are_sound, findings.dates_are_sound, findings.enough_to_forecast)


def what_was_read(warehouse: Warehouse, measures: Measures) -> Iterator[str]:
    period = warehouse.period()
    pipes, km, retired, failures = warehouse.row(
        """
        select count(*) - count(retired_date),
            coalesce(sum(length_m) filter (retired_date is null), 0) / 1000,
            count(retired_date), (select count(pipe_key) from failures)
        from latest_pipes
        """
    )
    also = f", {counted(retired, 'retired one')}" * bool(retired)
    yield (
        f"Read {counted(pipes, 'pipe')} ({km * 1000 / measures.long_m:,.0f} "
        f"{measures.long}){also} and "
        f"{counted(failures, 'failure')} on them, recorded from {period.start} to {period.end}."
    )
    yield from _more_of_the_network(warehouse)
    for heading, outcome in (("Set aside from", "set aside"), ("Used despite gaps in", "noted")):
        counts = remarks(warehouse).query("outcome == @outcome", local_dict={"outcome": outcome})
        # Years of monthly batches would fill the screen.
        is_batch = counts["file_name"].str.contains(r"batch \d+\)$")
        counts["file_name"] = counts["file_name"].mask(is_batch, "the inbox's batches")
        counts = counts.groupby(["file_name", "remark"], sort=False)["rows"].sum().reset_index()
        for file, rows in counts.groupby("file_name", sort=False):
            listed = "; ".join(f"{row.remark} ({row.rows:,})" for row in rows.itertuples())
            yield f"{heading} {file}: {listed}."


def _more_of_the_network(warehouse: Warehouse) -> Iterator[str]:
    supply_km, return_km = (
        warehouse.row(
            "select coalesce(sum(length_m), 0) / 1000 from latest_pipes "
            "where purpose = $purpose and retired_date is null",
            purpose=purpose,
        )[0]
        for purpose in (SUPPLY, RETURN)
    )
    if supply_km + return_km:
        yield f"Supply pipes make up {supply_km:,.0f} km, and return pipes {return_km:,.0f} km."
    units, longest_m, drawn = warehouse.row(
        """
        with latest as (from units where inventory = (select max(inventory) from inventories))
        select count(*) - count(retired_date), max(length_m), (
            select count(*) from unit_failures semi join latest using (pipe_key) where not is_placed
        )
        from latest
        """
    )
    if units:
        yield f"They make {counted(units, 'basic unit')} of up to {longest_m:,.0f} m." + (
            f" The spot along the pipe is not known for {counted(drawn, 'failure')}, and is drawn."
        ) * bool(drawn)
    (others,) = warehouse.row("select count(pipe_key) from failures where not is_deterioration")
    if others:
        yield (
            "Not of deterioration, and neither learnt from nor scored: "
            f"{counted(others, 'failure')}."
        )


def remarks(warehouse: Warehouse) -> pd.DataFrame:
    """For each file, how many rows were `used`, `set aside` for each reason, and `noted`."""
    return warehouse.frame(
        """
        with remarks as (
            select role, file_name, if(used, 'used', 'set aside') as outcome, reason as remark
            from input_rows
            union all
            select role, file_name, 'noted', unnest(split(note, '; ')) from input_rows
        )
        select file_name, outcome, remark, count(*) as rows from remarks
        group by role, file_name, outcome, remark
        order by role != 'pipes', role, file_name, outcome desc, rows desc, remark
        """
    )


def failures_per_year(warehouse: Warehouse) -> pd.DataFrame:
    return warehouse.frame(
        """
        select year, count(failure_date) as failures, count(pipe_key) as on_listed_pipes,
            count(*) filter (match_method = 'place') as matched_by_place,
            first_day > make_date(year, 1, 1) or last_day < make_date(year, 12, 31) as part_year
        from record_period, unnest(range(year(first_day), year(last_day) + 1)) as years(year)
        left join failures on year(failure_date) = year
        group by all order by year
        """
    )


def ordered_findings(warehouse: Warehouse) -> pd.DataFrame:
    found = warehouse.frame("from findings")
    first = found["role"].replace({"pipes": "", "failures": " "})
    return found.iloc[first.argsort(kind="stable")]


def warnings_for_a_run(warehouse: Warehouse) -> Iterator[str]:
    found = ordered_findings(warehouse).query("not passed")
    said = [check.__name__ for check in _SAID_BY_A_RUN]
    yield from (f"Warning: {message}" for message in found["message"][~found["finding"].isin(said)])


def check_lines(study: Study, warehouse: Warehouse) -> Iterator[str]:
    yield from what_was_read(warehouse, Measures.of(study.settings))
    years = failures_per_year(warehouse)
    yield "\nFailures per year (# on listed pipes, . on none):"
    scale = min(_BAR_WIDTH / years["failures"].max(), 1)
    for year, failures, listed, _, is_part in years.itertuples(index=False):
        bar = ("#" * round(listed * scale)).ljust(round(failures * scale), ".")
        yield f"  {year} {failures:>7,} {bar}{' (part of the year)' * is_part}"
    for role, rows in ordered_findings(warehouse).groupby("role", sort=False):
        yield f"\n{str(role).capitalize().replace('_', ' ')}:"
        for passed, message in zip(rows["passed"], rows["message"], strict=True):
            yield f"  {'ok  ' if passed else 'LOOK'}  {message}"
    yield f"\nThe rows to fix, and every imputed value and match: {study.check_workbook}"
