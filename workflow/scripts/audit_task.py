from pathlib import Path

from softcrowd.curation.audit import audit_crowd
from softcrowd.datasets.task import Items
from softcrowd.labels.given import with_gold
from softcrowd.labels.stored import read_crowd
from softcrowd.reporting.audit_report import write_audit
from softcrowd.study.job import Job
from softcrowd.tables import read_table

with Job(snakemake) as job:
    items, crowd = Items(job.input["data"]), read_crowd(job.input["votes"], job.input["probs"])
    # A task's gold often covers every item. Anchored on it, the audit would have nothing left to find.
    checked = with_gold(crowd, items.table.iloc[items.voted].set_index("item")["gold"], "the task's gold")
    audit = audit_crowd(crowd, read_table(job.input["votes"]), checked=checked)
    subject = job.wildcards.task + f" ({items.note})" * bool(items.note)
    write_audit(audit, Path(job.output[0]).parent, subject, items.texts(crowd.items))
