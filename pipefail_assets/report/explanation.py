"""All that is published of one pipe."""

from collections.abc import Iterator

import pandas as pd

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.spelling import listed_spelling
from pipefail_assets.report.reasons import COUNT
from pipefail_assets.study.folder import Study
from pipefail_assets.study.measures import Measures
from pipefail_assets.survival.ageing import YEARS
from pipefail_assets.survival.prospects import SURVIVALS
from pipefail_assets.warehouse.reader import Reader, reading_the_publication

_YEAR = "(select max(forecast_year) from reasons)"


def explanation(study: Study, asked: str) -> str:
    with reading_the_publication(study) as out:
        if not out.row("select count(*) from duckdb_tables() where table_name = 'reasons'")[0] or (
            out.row(f"select {_YEAR}")[0] is None
        ):
            raise StudyError("No reasons are published yet. Use `pipefail run`, without --up-to.")
        return "\n".join(_lines(out, _own_id(out, asked), Measures.of(study.settings)))


def _own_id(out: Reader, asked: str) -> str:
    ids = out.frame(f"select pipe_id from reasons where forecast_year = {_YEAR}")["pipe_id"]
    (found,) = listed_spelling(pd.Series([asked.strip()], dtype="str"), ids)
    if pd.notna(found):
        return str(found)
    year, listed, similar = out.row(
        f"""
        select {_YEAR}, exists (from pipes where pipe_id = $id),
            arg_min(pipe_id, levenshtein(pipe_id, $id)) from reasons
        """,
        id=asked[:100],
    )
    if listed:
        raise StudyError(f'The pipe "{asked}" was not in service on 1 January {year}.')
    raise StudyError(f'There is no pipe "{asked}". Did you mean "{similar}"?')


def _lines(out: Reader, pipe_id: str, measures: Measures) -> Iterator[str]:
    def rows(table: str) -> Iterator[pd.Series]:
        own = out.frame(f"from {table} where pipe_id = $id and forecast_year = {_YEAR}", id=pipe_id)
        return (row for _, row in own.iterrows())

    (pipe,), (why,) = rows("risk_rankings"), rows("reasons")
    facts = [
        pipe.material,
        pd.notna(pipe.diameter_mm) and measures.diameter(pipe.diameter_mm),
        f"{measures.length(pipe.length_m)} long",
        pd.notna(pipe.install_year) and f"laid in {pipe.install_year:.0f}",
    ]
    imputed = f" (imputed: {pipe.imputed})" * pd.notna(pipe.imputed)
    yield f"Pipe {pipe_id}: {', '.join(f for f in facts if isinstance(f, str))}{imputed}."
    days = out.frame(
        """
        select failure_date from failures join pipes using (pipe_key)
        where pipes.pipe_id = $id and is_deterioration
        and coalesce(retired_date, 'infinity') = (
            select max(coalesce(retired_date, 'infinity')) from pipes where pipe_id = $id
        ) order by 1
        """,
        id=pipe_id,
    )["failure_date"]
    yield f"Recorded failures: {', '.join(days.dt.strftime('%Y-%m-%d')) or 'none'}."
    yield (
        f"\nFor {pipe.forecast_year} it ranks {pipe['rank']:,}, {pipe.length_share:.1%} of the "
        "length "
        f"from the top, with {pipe.failures_per_km_year * measures.long_m / 1000:.3g} failures per "
        f"{measures.long} and year. Against the network:"
    )
    for n in (n for n in range(1, COUNT + 1) if pd.notna(why[f"reason_{n}"])):
        yield f"  {why[f'effect_{n}']:6.2f} times  {why[f'reason_{n}']}"
    for life in rows("survival_forecasts"):
        yield "\nChance of no failure within"
        yield "  years " + "".join(f"{years:>7}" for years in SURVIVALS)
        yield "        " + "".join(f"{life[name]:7.1%}" for name in SURVIVALS.values())
        median, low, high = (
            f"over {YEARS}" if pd.isna(years) else f"{years:.1f}"
            for years in life[["median_years", "median_years_low", "median_years_high"]]
        )
        spread = f" (90% range {low} to {high})" * (low != high)
        yield f"Median time to the next failure: {median} years{spread}."
    for risk in rows("pipe_risks"):
        yield (
            f"\nA failure would cost {measures.money(risk.consequence)}, and its renewal "
            f"{measures.money(risk.cost)}."
        )
        if out.row("select count(*) from plan_basis where is_assumed and term like 're% cost'")[0]:
            yield "These rest on costs that pipefail assumes: give your own under [costs]."
        planned = [f"in project {p.project}, in {p.year}" for p in rows("renewal_plan")]
        yield f"It is {planned[0] if planned else 'not in the plan'}."
