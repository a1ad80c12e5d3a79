"""Every stored column, declared once with its type and meaning."""

from typing import NamedTuple

from pipefail_assets.evaluation.capture import LENGTH_PERCENTS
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
        inventory="The export's number, from 0 for the earliest.",
        year="A calendar year, or 0 for unknown.",
        rank="1 for the most expected failures per km. Ties are ordered by pipe id.",
        install_year="The year in which the pipe was laid.",
        past_failures="The pipe's recorded failures before the forecast year.",
        row_number="The row in the file, as a spreadsheet numbers it. A layer counts from 1.",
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
        material="The material, in pipefail's vocabulary. An unknown code is its own, in capitals.",
        material_code="The material as the file has it, in capitals.",
        generation="The material's generation, such as `DI2`, from its code or its install year.",
        stated_generation="The generation, where the material's code names it.",
        imputed="Which of `material`, `diameter_mm` and `install_year` were imputed.",
        crs="The CRS of x and y in these tables. Empty for a plane without one.",
        file_crs="The CRS that the export came in.",
        change="`added`, `retired`, `partly retired`, `replaced`, `corrected`, `renumbered`, "
        "`split` or `merged`.",
        former_id="The id in the export before.",
        detail="What was corrected.",
        kind="`former id` or `later id`.",
        match_method="`id`, `former id`, `later id`, `place`, `split, by place` or "
        "`split, by length`.",
        rival_pipe_id="For a match by place, a second pipe that was at least half as likely.",
        issued_at="When the forecast was issued, in ISO form.",
        code_version="A hash of pipefail's code and of the libraries that shape its results.",
        settings="The study's settings, as JSON.",
        inputs="The hash of each file and batch, as JSON.",
        finding="The finding's name, which is also its asset check's.",
        message="What was found, and what to do about it.",
        zone="The pressure zone or district.",
        street_id="The street, or section of street.",
        from_node="The junction at one end.",
        to_node="The junction at the other end.",
        name="The header of a further feature column.",
        label="Its value, if the column holds text.",
        not_charged_because="Why the failure counts for the network but for no listed pipe.",
        role="`pipes`, `earlier pipes`, `failures`, `works` or `side table`.",
        file_name="The file's name, with its sheet or layer, and its batch or an earlier "
        "export's date.",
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
        original_length_m="The length when first listed; for a part of a split pipe, the whole's.",
        x="Easting in metres, in the `crs` of `inventories`. A line lies halfway along itself.",
        y="Northing, likewise.",
        longitude="In WGS 84, where the CRS is known.",
        latitude="Likewise.",
        match_distance_m="From the failure to its pipe's line, or else to its point.",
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
        area="The area under the capture curve.",
        **{
            f"capture_{p}": f"The share of failures in the top {p}% of length."
            for p in LENGTH_PERCENTS
        },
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
        laid_by="The last day that the install date can stand for.",
        export_date="The day of the export. Without one, it dates from the end of the records.",
        scored_until="The last day of the year that the records have reached.",
        until="The last day on which a failure under that id may be this pipe's.",
        failure_date="The day of the failure.",
        first_day="The first day of the records.",
        last_day="The last day of the records.",
    ),
    **_of_type(
        "boolean",
        length_assumed="The length was unknown, and is the network's median.",
        material_imputed="The material was unknown, and is taken from other pipes.",
        diameter_imputed="Likewise for the diameter.",
        install_year_imputed="Likewise for the install year. `install_date` stays empty.",
        date_is_partial="The log gave a year or a month alone, and this is its first day.",
        passed="There is nothing here to mend.",
        used="The row went into the forecast.",
        provisional="The year before it is not yet fully recorded.",
        survivors_only="The inventory is later than 1 January: pipes since removed may be absent.",
        is_headline="The year that the CSV ranking is for.",
        is_current="Known to follow from the files and settings as they are now.",
        is_clear="The interval excludes zero, and enough failures were scored to judge by.",
    ),
    **_of_type("varchar", origin="`real` for a pipe-year as it was recorded."),
    **_of_type(
        "blob",
        fitted="The fitted model, pickled.",
        line="The pipe's line as WKB, in the CRS of x and y.",
    ),
    **_of_type(
        "ubigint",
        one_end="A hash that the pipes which meet at one end share, or 0.",
        digest="A sum of hashes.",
        other_end="Likewise for the other end.",
    ),
    **_of_type("double[]", resamples="The figure in each bootstrap resample of streets."),
}
