"""What the tests reach inside softcrowd, where no public function shows it. When a module moves, change its line.

A name is imported when it is used, as in ``internals.Ridge``, so a stale line fails only the tests that need it.
"""

from pkgutil import resolve_name

PLACES = {
    # Each quick path beside the careful one, and limits that are too large to reach.
    "frames": "readers.formats.frames",
    "records": "readers.formats.records",
    "read_delimited": "readers.formats.delimited:read_delimited",
    "whole_sheet": "readers.batches:whole_sheet",
    "new_items": "readers.inputs:new_items",
    "InputColumns": "items:InputColumns",
    "sheet": "readers.sheet",
    "limits": "readers.limits",
    "class_shortlist": "labels.shortlist",
    "skill": "curation.skill",
    "page_limits": "reporting.audit.contents",
    # Mathematics that is held against a definition.
    "Points": "curation.points:Points",
    "exclusions": "curation.exclusion:exclusions",
    "held_out_errors": "curation.exclusion:held_out_errors",
    "intraclass_correlations": "curation.reliability:intraclass_correlations",
    "weighted_kappas": "curation.reliability:weighted_kappas",
    "Intervals": "labels.intervals:Intervals",
    "Ratings": "labels.answers:Ratings",
    "best_tags": "schemes.spans:best_tags",
    "Content": "items:Content",
    "with_head": "training.held_out:with_head",
    "recommend": "labels.comparison:recommend",
    "subsets": "labels.averages:subsets",
    "restored": "readers.resaved:restored",
    "rule_of": "reporting.audit.words:rule_of",
    # Parts of a study, which would take a whole study to reach.
    "ReadOptions": "readers.options:ReadOptions",
    "Shell": "callers:Shell",
    "called_from": "callers:called_from",
    "Layout": "readers.options:Layout",
    "read_soft": "labels.stored:read_soft",
    "audit_question": "curation.audit:audit_question",
    "snakemake_arguments": "commands.workflow:snakemake_arguments",
    "load_study": "study.config:load_study",
    "Origin": "study.config:Origin",
    "migration": "study.migration",
    "recorded_model": "training.hub:recorded_model",
    "Plan": "study.plan:Plan",
    "DATASETS": "datasets.registry:DATASETS",
    "KINDS": "items:KINDS",
    "Task": "task:Task",
}


def __getattr__(name):
    if name not in PLACES:
        raise AttributeError(name)
    return resolve_name(f"softcrowd.{PLACES[name]}")
