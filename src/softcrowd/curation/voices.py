"""The annotators as the audit judges them: who counts as one voice, and whom the votes can speak about at all."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from softcrowd.curation.copying import Bloc, Verdict, counted_once
from softcrowd.labels.crowd import Crowd

_IDENTICAL = 0.99  # people who work apart hardly ever agree more often


@dataclass(frozen=True)
class Panel:
    """``crowd`` has only the votes that others or the gold can check, with each bloc's counted once.

    ``items`` and ``classes`` say where its own stand in the whole crowd, and ``seat`` gives each annotator of the
    whole crowd their place in it, or -1. The other arrays go by that place. Annotators of one ``circle`` are linked
    by shared items. Those who are ``paired`` off have disagreements that votes cannot assign to either side.
    """

    crowd: Crowd
    seat: np.ndarray
    items: np.ndarray
    classes: np.ndarray
    circle: np.ndarray
    paired: np.ndarray
    blocs: list[Bloc]

    def spread(self, values: np.ndarray, missing: object = np.nan) -> np.ndarray:
        """From a value for each place to a value for each annotator of the whole crowd."""
        return np.append(values, np.array([missing]))[self.seat]


def seat_panel(crowd: Crowd, blocs: list[Bloc]) -> Panel | None:
    """None if there is nothing to judge by: no vote can be checked, or all that can are for one class."""
    panel = _seat(crowd, blocs)
    if panel is None or len(crowd.gold_items):
        return panel
    # Two very good annotators beside a random one look like a bloc. Merged, they could never show that one up.
    paired, revised = panel.spread(panel.paired, True), []
    for bloc in blocs:
        apart = bloc.verdict is Verdict.UNDECIDED and bloc.agreed < _IDENTICAL and paired[bloc.members[0]]
        revised.append(replace(bloc, merged=False) if apart else bloc)
    return panel if all(one is other for one, other in zip(blocs, revised, strict=True)) else _seat(crowd, revised)


def _seat(crowd: Crowd, blocs: list[Bloc]) -> Panel | None:
    merged, leader = counted_once(crowd, blocs)
    checked = (merged.item_votes > 1)[merged.item] | (merged.gold_of_votes >= 0)
    judged, items, annotators = merged.only(checked)
    classes = np.union1d(judged.label, judged.gold_labels).astype(int)
    if len(classes) < 2:
        return None
    judged = replace(
        judged,
        label=np.searchsorted(classes, judged.label),
        gold_labels=np.searchsorted(classes, judged.gold_labels),
        classes=judged.classes[classes],
        probs=None,
    )
    seat = np.full(len(merged.annotators), -1)
    seat[annotators] = np.arange(len(annotators))
    circle, triangle = _circles(judged)
    return Panel(judged, seat[leader], items, classes, circle, ~triangle, blocs)


def _circles(crowd: Crowd) -> tuple[np.ndarray, np.ndarray]:
    """Each annotator's circle, and whether it holds a ring of three, five... annotators who shared items.

    Agreement gives only the product of two skills. It takes such an odd ring to get at each.
    """
    people, links = len(crowd.annotators), []
    for step in (1, 2):  # linking each vote to the next two on its item keeps the item's voters in triangles
        same = np.flatnonzero(crowd.item[step:] == crowd.item[:-step])
        links.append(np.array([crowd.annotator[same], crowd.annotator[same + step]]))
    one, other = np.concatenate(links, axis=1)
    graph = sparse.csr_array((np.ones(len(one)), (one, other)), (people, people))
    # With two copies of everyone, and every link crossing over, an odd ring leads from one copy to the other.
    doubled = csgraph.connected_components(sparse.block_array([[None, graph], [graph, None]]), directed=False)[1]
    return csgraph.connected_components(graph, directed=False)[1], doubled[:people] == doubled[people:]
