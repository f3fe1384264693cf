"""The audits of several questions, side by side."""

import numpy as np
import pandas as pd

from softcrowd.curation.audit import Audit
from softcrowd.ids import encode
from softcrowd.question import ByQuestion


class Audits(ByQuestion[Audit]):
    """The ``Audit`` of each of several questions, by its name.

    ``across`` has a row an annotator, and ``questions`` a row a question. ``table`` joins any other of their tables.
    """

    @property
    def annotators(self) -> pd.DataFrame:
        return self.table("annotators")

    @property
    def agreement(self) -> pd.DataFrame:
        return self.table("agreement")

    @property
    def candidates(self) -> pd.DataFrame:
        return self.table("candidates")

    @property
    def questions(self) -> pd.DataFrame:
        """Each question's size, and its main measure of agreement."""
        rows = [
            {
                "question": name,
                "scheme": audit.scheme.name,
                "votes": audit.items["votes"].sum(),
                "items": len(audit.items),
                "annotators": len(audit.annotators),
                "flagged": (audit.annotators["flag"] != "").sum(),
                "measure": audit.main_measure,
                **audit.agreement.loc[audit.main_measure],
            }
            for name, audit in self.items()
        ]
        return pd.DataFrame(rows)

    @property
    def across(self) -> pd.DataFrame:
        """Each annotator's flags in all, then for each question their agreement with the others, and its verdict."""
        people = self.annotators
        table = pd.DataFrame(index=pd.Index(encode(people["annotator"])[1], name="annotator"))
        table["questions"] = people["annotator"].value_counts()
        table["flagged"] = (people["flag"] != "").groupby(people["annotator"]).sum()
        for name, audit in self.items():
            own = audit.annotators.set_index("annotator")
            table[f"agreement_{name}"] = own.get("peer_agreement", own.get("peer_kappa", np.nan))
            verdict = own["flag"].mask(own["flag"] == "", own["advice"])
            table[f"verdict_{name}"] = verdict.reindex(table.index).fillna("")
        return table.reset_index()
