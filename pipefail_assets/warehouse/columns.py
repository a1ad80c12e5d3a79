"""Every stored column, declared once with its type and meaning."""

from typing import NamedTuple

from pipefail_assets.models.forecast import PROBABILITIES


class Column(NamedTuple):
    sql_type: str
    meaning: str


def _of_type(sql_type: str, **meanings: str) -> dict[str, Column]:
    return {name: Column(sql_type, meaning) for name, meaning in meanings.items()}


COLUMNS = {
    **_of_type(
        "integer",
        forecast_year="The year forecast, from what was known before its 1 January.",
        snapshot_year="The year on whose 1 January the pipe is described.",
        pipe_key="pipefail's own number for the pipe. It changes with the inventory.",
        rank="1 for the most expected failures per km. Ties are ordered by pipe id.",
        install_year="The year in which the pipe was laid.",
        past_failures="The pipe's recorded failures before the forecast year.",
        row_number="The row in the file, as a spreadsheet numbers it.",
        horizon="Years covered, from 1 January of the forecast year.",
        pipe_count="Pipes in service on 1 January.",
        failures_learnt_from="Failures on listed pipes before the forecast year.",
        failures_logged="Failures of the year, those of pipes that are gone included.",
        failures_scored="Failures of the year on pipes that were ranked.",
        failed_pipes="Pipes that failed at least once within the horizon.",
        first_year="The first year scored.",
        last_year="The last year scored.",
    ),
    **_of_type(
        "varchar",
        pipe_id="The utility's own id.",
        failure_id="The utility's own id for the failure.",
        material="The material's code, in capitals.",
        zone="The pressure zone or district.",
        street_id="The street, or section of street.",
        from_node="The junction at one end.",
        to_node="The junction at the other end.",
        name="The header of a further feature column.",
        label="Its value, if the column holds text.",
        not_charged_because="Why the failure counts for the network but for no listed pipe.",
        role="`pipes`, `failures` or `side table`.",
        file_name="The file's name.",
        row_id="The id in that row.",
        reason="Why the row was set aside.",
        note="Values of a used row that were missing, unreadable or impossible.",
        model="The model's name, as in the settings.",
        peer="The model that it is compared with.",
        caveat="What a reader should know before relying on the forecast.",
        measure="What is measured, such as `capture_5`.",
    ),
    **_of_type(
        "double",
        diameter_mm="Diameter.",
        length_m="Length.",
        x="Easting: for a pipe in metres, for a failure as in the file.",
        y="Northing, likewise.",
        number="Its value, if the column holds numbers.",
        weight="How many pipe-years the row stands for.",
        failures_per_km_year="Expected failures per km in the forecast year.",
        expected_failures="Expected failures in the forecast year.",
        expected_failures_low="The low end of the 90% range of that year's failures.",
        expected_failures_high="The high end of that range.",
        length_share="The share of length, from the top of the ranking down to here.",
        failure_share="The share of the year's failures on that length.",
        watched_share="How much of the year was recorded, by its usual share of failures.",
        scored_share="`failures_scored` over `failures_logged`.",
        expected_failed_pipes="The sum of the pipes' probabilities for the horizon.",
        value="The figure. Empty where there was no failure to measure it on.",
        lead="The model's figure less the peer's.",
        low="The low end of its 95% interval.",
        high="The high end of its 95% interval.",
        **{
            name: f"Probability of at least one failure within {horizon} year{'s' * (horizon > 1)}."
            for horizon, name in PROBABILITIES.items()
        },
    ),
    **_of_type(
        "date",
        install_date="The day on which the pipe was laid.",
        retired_date="The day on which it left service.",
        failure_date="The day of the failure.",
        first_day="The first day of the records.",
        last_day="The last day of the records.",
    ),
    **_of_type(
        "boolean",
        length_assumed="The length was unknown, and is the network's median.",
        used="The row went into the forecast.",
        provisional="The year before it is not yet fully recorded.",
        survivors_only="The inventory is later than 1 January: pipes since removed may be absent.",
        is_headline="The year that the CSV ranking is for.",
        is_current="Known to follow from the files and settings as they are now.",
        is_clear="The interval excludes zero, and enough failures were scored to judge by.",
    ),
    **_of_type("varchar", origin="`real` for a pipe-year as it was recorded."),
    **_of_type("blob", fitted="The fitted model, pickled."),
    **_of_type("double[]", resamples="The figure in each bootstrap resample of streets."),
}
