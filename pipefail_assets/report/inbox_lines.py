"""What a run has to say of the inbox, and of named files that are gone."""

from collections.abc import Iterator

from pipefail_assets.intake.named_files import missing_files
from pipefail_assets.study.folder import Study
from pipefail_assets.study.ledger import Batch, Ledger
from pipefail_assets.study.record import Record


def inbox_lines(study: Study, before: list[Batch], unfinished: list[str]) -> Iterator[str]:
    known = {batch.number: batch.state for batch in before}
    for batch in Ledger(Record(study)).batches():
        if batch.state != known.get(batch.number):
            state, reason = batch.state
            what = (
                f": {reason}"
                if reason
                else f" as {'a full export of ' * batch.is_full}{batch.kind}."
            )
            yield f"Batch {batch.number}, {batch.file_name}, is {state}{what}"
    if unfinished:
        yield f"Still being written, so left for the next run: {', '.join(unfinished)}."
    for file in dict.fromkeys(map(study.named, missing_files(study).values())):
        yield f"Warning: there is no file {file}, so the copy in the study's record was used."
