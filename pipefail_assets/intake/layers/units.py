"""The inventories as basic units, and each failure on its unit."""

import numpy as np
import pandas as pd
import shapely

from pipefail_assets.errors import StudyError
from pipefail_assets.intake.layers.overlays import changes_of_class
from pipefail_assets.intake.layers.segments import Segments
from pipefail_assets.network.imputation import as_recorded, pipe_ends
from pipefail_assets.network.lines import with_lines
from pipefail_assets.network.units import Lengths, basic_units
from pipefail_assets.study.folder import Study
from pipefail_assets.study.layers import Units
from pipefail_assets.warehouse.store import Warehouse

MOST_UNITS = 3_000_000
_MUST_AGREE = [
    "inventory",
    "stated_generation",
    "purpose",
    "burial_environment",
    "zone",
    "street_id",
]


def build_units(
    study: Study, lengths: Units, warehouse: Warehouse
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The units, with the columns of `pipes`, and their parts."""
    segments = Segments(warehouse, "whole_pipes")
    pipes = segments.columns("* exclude (line)").assign(line=segments.shapes["line"])
    count = pipes.groupby("inventory")["length_m"].sum().max() / lengths.longest_m
    if count > MOST_UNITS:
        raise StudyError(
            f"The pipes would make over {count:,.0f} basic units, and the limit is {MOST_UNITS:,}. "
            "Raise longest_m under [units]."
        )
    changes = [changes_of_class(study, o, segments) for o in study.settings.splitting_overlays]
    units, parts = basic_units(
        pipes,
        _kinds(pipes, warehouse),
        pd.concat(changes) if changes else pd.DataFrame({"pipe": [], "share": []}),
        Lengths(lengths.shortest_m, lengths.longest_m, study.settings.topology.snap_m),
    )
    lead = pipes.iloc[units["lead"]].set_axis(units.index)
    middles = shapely.line_interpolate_point(units["line"].to_numpy(), 0.5, normalized=True)
    units = lead.assign(
        **units.drop(columns=["lead", "unit_id"]),
        pipe_id=units["unit_id"],
        x=pd.Series(shapely.get_x(middles)).fillna(lead["x"]),
        y=pd.Series(shapely.get_y(middles)).fillna(lead["y"]),
    )
    # As with pipes, keys follow the ids, and what was formed later comes last.
    order = ["inventory", "formed_date", "pipe_id", "install_date", "retired_date"]
    units = units.sort_values(order, na_position="first").assign(pipe_key=np.arange(len(units)))
    units = units.assign(**pipe_ends(units), line=shapely.to_wkb(units["line"].to_numpy()))
    return units, parts.assign(
        unit_key=parts["unit"].map(units["pipe_key"]), pipe_key=parts["pipe"]
    )


def _kinds(pipes: pd.DataFrame, warehouse: Warehouse) -> np.ndarray:
    """Pipes of a kind agree in all that is recorded of them without a date or a measurement."""
    labels = warehouse.frame(
        "select pipe_key, sum(hash(name || '=' || label))::varchar as labels "
        "from pipe_attributes where label is not null group by all"
    )
    traits = pipes[_MUST_AGREE].assign(**as_recorded(pipes)).join(labels.set_index("pipe_key"))
    return traits.groupby(list(traits.columns), dropna=False, sort=False).ngroup().to_numpy()


def charge_units(warehouse: Warehouse) -> pd.DataFrame:
    """A failure goes to the spot of its pipe that is nearest to it. Where that cannot be known,
    its pipe and day draw a spot, so that every metre is as likely."""
    charges = with_lines(
        warehouse.frame(
            """
            select charges.*, line, length_m, hash(
                pipe_id || failure_date || row_number() over (partition by pipe_key, failure_date)
            ) / 2 ** 64 as drawn
            from charges join pipes using (inventory, pipe_key)
            """
        )
    )
    is_placed = charges["x"].notna() & (shapely.length(charges["line"].to_numpy()) > 0)
    placed = charges[is_placed]
    share = charges["drawn"].copy()
    share[is_placed] = shapely.line_locate_point(
        placed["line"].to_numpy(), shapely.points(placed[["x", "y"]].to_numpy()), normalized=True
    )
    charges = charges[["inventory", "pipe_key", "failure_date"]].assign(
        at_m=share * charges["length_m"], is_placed=is_placed, row=charges.index
    )
    parts = warehouse.frame(
        """
        select parts.pipe_key, unit_key, start_m, formed_date
        from unit_parts as parts join units on units.pipe_key = unit_key
        semi join charges on charges.pipe_key = parts.pipe_key
        """
    )
    pairs = charges.merge(parts)
    pairs = pairs[
        (pairs["start_m"] <= pairs["at_m"]) & ~(pairs["formed_date"] >= pairs["failure_date"])
    ]
    chosen = pairs.sort_values(["start_m", "formed_date"], na_position="first")
    return chosen.drop_duplicates("row", keep="last").assign(pipe_key=lambda rows: rows["unit_key"])
