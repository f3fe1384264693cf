"""Which layout a table has."""

from dataclasses import replace

from softcrowd.readers.formats.frames import IN_MEMORY
from softcrowd.readers.infer import counts, grids, lists, long, roles, surveys, wide
from softcrowd.readers.infer.proposals import CERTAIN, HINT, STRONG, Proposal, most_support, settle
from softcrowd.readers.options import ReadOptions
from softcrowd.readers.profile import Profile
from softcrowd.readers.sheet import Sheet, UnknownColumn
from softcrowd.readers.spec import Spec

# Each is harder to show by chance than those after it.
_LAYOUTS = {
    "counts": counts.propose,
    "pattern": grids.propose,
    "wide": wide.propose,
    "annotator-rows": surveys.propose,
    "lists": lists.propose,
    "long": long.propose,
}
_TIDY = (("item", "annotator", "label"), ("task", "worker", "label"))


def infer(sheet: Sheet, options: ReadOptions) -> Spec:
    tidy = next((trio for trio in _TIDY if set(trio) <= set(sheet.table)), None)
    is_told = options.layout or options.pattern or options.named_columns
    if tidy and sheet.form == IN_MEMORY and not is_told:
        profile, (item, annotator, label) = Profile(sheet, options), tidy
        if not profile[annotator].is_list:
            return roles.spec_of(profile, replace(options, item=item, label=label), [item], annotator)
    return settle(sheet, proposals(sheet, options), is_told=bool(options.layout or options.records))


def proposals(sheet: Sheet, options: ReadOptions) -> list[Proposal]:
    """Those of the first layout that has a strong one, or else those of all."""
    profile = Profile(sheet, options)
    if told := "pattern" if options.pattern else options.layout or ("wide" if options.annotators else None):
        return _LAYOUTS[told](profile, options)
    found: list[Proposal] = []
    unknown = None
    for propose in (_with_named_annotators, *_LAYOUTS.values()):
        try:
            own = propose(profile, options)
        except UnknownColumn as error:  # another layout may know it, as a question in the columns' names
            unknown = unknown or error
            continue
        claimed = {name for one in found if one.support for name in one.columns}
        own = [one if claimed.isdisjoint(one.columns) else replace(one, support=min(one.support, HINT)) for one in own]
        if most_support(own) >= STRONG:
            return own
        found += own
    if unknown and most_support(found) < 1:
        raise unknown
    return found


def _with_named_annotators(profile: Profile, options: ReadOptions) -> list[Proposal]:
    """A column that names or lists the annotators, several to an item, leaves no room for another layout."""
    found = long.propose(profile, options) if long.annotator_columns(profile, options) else []
    found = found if most_support(found) >= CERTAIN else lists.with_annotators(profile, options)
    return found if most_support(found) >= CERTAIN else []
