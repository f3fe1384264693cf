"""The layouts by name. The first that fits a table reads it."""

from softcrowd.readers.layouts import annotator_rows, counts, lists, long, wide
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
    if options.layout == "long" and lists.has_listed_objects(sheet, options):
        return lists.read(sheet, options)
    if named := options.layout or ("wide" if options.annotators else None):
        return LAYOUTS[named].read(sheet, options)
    return next(layout for layout in LAYOUTS.values() if layout.fits(sheet, options)).read(sheet, options)
