"""What a tool's module declares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from softcrowd.readers import names
from softcrowd.readers.formats.records import Record, RowsOf
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet


@dataclass(frozen=True)
class Tool:
    """``read`` turns the tool's table into votes.

    A flat export is known by its ``signatures``, sets of plain column names of which it has one whole, and then by
    ``recognises``. A nested one is known by a record that the tool ``owns``; ``rows_of`` makes a table of it.
    An export ``in_pieces`` is a folder of files that only make sense together.
    """

    read: Callable[[Sheet, ReadOptions], Reading]
    signatures: Sequence[set[str]] = ()
    recognises: Callable[[Sheet, ReadOptions], bool] | None = None
    owns: Callable[[Record], bool] | None = None
    rows_of: RowsOf | None = None
    in_pieces: bool = False
    a_file_an_annotator: bool = False

    def wrote(self, sheet: Sheet, options: ReadOptions) -> bool:
        present = {names.plain(column) for column in sheet.table}
        if self.signatures and not any(signature <= present for signature in self.signatures):
            return False
        return self.recognises(sheet, options) if self.recognises else bool(self.signatures)
