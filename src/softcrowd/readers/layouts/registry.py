"""The layouts by name. The first that fits a table reads it."""

from softcrowd.readers.layouts import annotator_rows, counts, lists, long, token_rows, wide
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.reading import Reading
from softcrowd.readers.sheet import Sheet

LAYOUTS = {
    "counts": counts.LAYOUT,
    "lists": lists.LAYOUT,
    "annotator-rows": annotator_rows.LAYOUT,
    "long": long.LAYOUT,
    "wide": wide.LAYOUT,
}


def read_plain(sheet: Sheet, options: ReadOptions) -> Reading:
    scheme = options.named_scheme
    if scheme and scheme.of_tokens and token_rows.fits(sheet):
        return token_rows.read(sheet, options)
    if options.layout == "long" and lists.has_listed_objects(sheet, options):
        return lists.read(sheet, options)
    if named := options.layout or ("wide" if options.annotators else None):
        return LAYOUTS[named].read(sheet, options)
    counted = scheme is None or scheme.picks_one  # only classes that exclude each other can be counted
    possible = [layout for layout in LAYOUTS.values() if counted or layout is not counts.LAYOUT]
    return next(layout for layout in possible if layout.fits(sheet, options)).read(sheet, options)
