"""The words of an audit's notes."""

_BLOC = "Annotators {names:quoted 5} give the same answer on {agreed:percent} of their shared items"
_AUDIT = {
    "anonymous": "The votes do not say who cast them, so only the items and their agreement are audited.",
    "no_shared_choice": "No item has two votes, so agreement is undefined, and annotators can be judged only by gold, "
    "or by a model of the items.",
    "no_shared_answer": "No item has two votes, so agreement is undefined, and annotators can be judged by gold alone.",
    "one_class": "Krippendorff's alpha and kappa are undefined: on the {items:counted item} with several votes, every "
    "vote is '{name}', so chance alone would agree as well. It takes shared items of at least two classes.",
    "one_answer": "Agreement beyond chance is undefined: the items with several votes all have one and the same "
    "answer.",
    "few_shared_choices": "Agreement rests on only {items:counted item} with several votes, so it and its intervals "
    "are rough.",
    "few_shared_answers": "Agreement rests on only {items} of the items, so it and its intervals are rough.",
    "skewed_alpha": "Alpha is low beside the {pairwise:percent} agreement because '{name}' has {share:percent} of the "
    "votes, so annotators would mostly agree by chance. Gwet's AC1, which such a skew does not lower, is {ac1:z.2f}. "
    "The doubt is about the rarer votes: another annotator matches {matched:.0%} of them.",
    "near_misses": "The classes are numbers, and most disagreements are near misses, which these measures count in "
    "full. If the classes form a scale, the ordinal alpha applies, and it is {alpha:z.2f}. {--scheme=ordinal} reads "
    "them so.",
    "bloc": _BLOC + ". {meaning}",
    "merged_bloc": _BLOC + ", so their votes count once here. {meaning}",
    "bloc_copying": "Votes cannot show who copied, so one of them may be blameless: when you leave them out, keep one.",
    "bloc_dependent": "They also go against the others together. Votes cannot tell partial copying from an honest "
    "school of opinion, so they are not flagged for it, and estimates that depend on it are withheld.",
    "bloc_undecided": "Votes cannot tell whether they are copying or simply right, so they are not flagged for it. "
    "More gold, or more annotators on their items, would tell.",
    "more_blocs": "{blocs:,} more groups answer nearly alike; see the agreement by pair.",
    "paired": "The quality of {names:quoted 5} is withheld: when only two voices disagree, votes cannot show who is "
    "wrong. Add gold, or a third annotator on some of their items.",
    "three_voices": "Among three voices and without gold, two who share a mistake look right and the third looks "
    "wrong. The estimates assume that they err independently.",
    "schools": "Each of the {number} schools agrees within itself: alpha is {within:z.2f} within a school, and "
    "{across:z.2f} between them. Nobody is flagged or left out for their school.",
    "schools_undecided": "Votes cannot tell which school is right, and the larger may just share its mistakes. So "
    "quality is not rated. If the question has one right answer, add gold for a random sample of the items.",
    "schools_on_gold": "The gold decides between the schools. On its {items:counted item}, their error is {errors}.",
    "ungrouped": "The comparison of groups leaves out {annotators:counted annotator}: their group has under three "
    "people on items that another group saw too, or they saw no such item.",
    "no_groups": "The roster's groups cannot be compared. It takes two groups of at least three on shared items.",
    "few_in_groups": "With so few people, the test of the groups cannot give a p under {least:.2f}, however much "
    "they differ. Go by the intervals.",
    "too_few_peers": "Votes cannot show who is off among {names:quoted 5}: they are compared with only one other "
    "annotator, or with others who differ too. So they are not flagged. Add gold, or another annotator.",
    "wild_votes": "Far from all other votes: {votes:,}, such as {label} by {annotator:quoted} on {item:quoted}. "
    "The flags and offsets draw such votes in, and with that alpha is {alpha:z.2f}.",
    "poor_model": "The model predicts the votes too poorly to judge the annotators whose votes nobody else checked.",
    "judged_by_model": "So few of their votes can be checked that {annotators:,} of the annotators are judged against "
    "the model's held-out predictions instead. That ranks them well, but a mistake that the model learnt from them "
    "counts as right, and items that suit the model badly count against whoever labelled them.",
    "unshown_items": "{file} lacks {items:,} of the items, so the page cannot show them: {ids:quoted 5}.",
}
_ROUNDS = {
    "lacks_questions": "{earlier} lacks the questions {names:quoted}, so they are compared with nothing.",
    "alike_ids": "A spreadsheet has made some ids in {earlier} alike, so they are left out of the comparison: "
    "{ids:quoted 5}.",
    "no_earlier_votes": "{earlier} does not list its votes, so it cannot show who got better or worse, and a flag or "
    "a label can differ by softcrowd's version alone. Audit the earlier votes again, and give that folder to "
    "{--since}.",
    "other_scheme": "The earlier audit read the votes as {scheme}, so flags and labels can differ for that alone.",
}
_CANDIDATES = {
    "did_not_answer": "It did not answer this question.",
    "no_judges": "No item has votes by two people, so nobody can judge between it and a person.",
    "other_items": "It labelled none of the people's items. Check that both use the same item ids.",
    "too_few_shared": "The test needs {needed} items that it, a person and one more person all labelled. No person has "
    "more than {most:.0f}.",
    "no_variance": "Against {people:,} of the people every item ends alike, so the t test has no variance to go by, "
    "and that one result decides.",
    "nearly_passes": "It is within epsilon of at least half the people, but not surely: more items might show it.",
    "skipped_items": "It labelled only {answered:,} of the {items:,} items that two people saw. If it skipped the hard "
    "ones, the test flatters it.",
    "few_tested": "Only {tested:,} of {people:,} people share {needed} items with it, and they cast {share:.0%} of the "
    "votes on its items.",
    "single_judge": "Most items have only two people, so a single person judges each comparison, and a model that errs "
    "as they do wins it. A third person would tell more.",
    "low_bar": "The people hardly agree ({agreement:z.2f}, where 0 is chance and 1 is perfect), so they are a low bar.",
    "constant_passes": "Always answering {answer:quoted} would pass too, so go by the rarer answers.",
    "nothing_passes": "Always marking nothing would pass too, so go by the rarer answers.",
    "misses_class": "It finds {recall:.0%} of the class {name:quoted}, where a person finds {people:.0%}.",
    "stray_answers": "No person gave {times:,} of its answers, which count as wrong: {answers:quoted 3}. Correct any "
    "that are only spelt differently.",
    "named_like_models": "Counted among the people, though named like models: {names:quoted 5}. Models side with each "
    "other, so add any to {--candidates} or {--exclude}: the verdicts may change.",
    "near_misses_count": "The classes are numbers, and the test counted a near miss as wrong. If they form a scale, "
    "pass {--scheme=ordinal}: the verdicts may change.",
}
WORDS = _AUDIT | _ROUNDS | _CANDIDATES
