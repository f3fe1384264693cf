"""All that the stages tell a user besides their results. A stage gives a kind and its values, and this words them."""

from string import Formatter
from typing import Any, Self

from softcrowd.callers import option
from softcrowd.errors import counted, percent, quoted


class Note(str):
    """It reads as its words. Code goes by its ``kind`` and ``values``, never by those."""

    kind: str
    values: dict[str, Any]

    def __new__(cls, kind: str, /, **values: Any) -> Self:
        note = super().__new__(cls, _Wording().format(WORDS[kind], **values))
        note.kind, note.values = kind, values
        return note

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.kind,), self.values


class _Wording(Formatter):
    """Format strings, with more: ``{--gold}`` and ``{method:--method}`` name an option as the caller writes it, and
    ``{names:quoted 5}``, ``{votes:counted vote}`` and ``{share:percent}`` call those functions.
    """

    def get_value(self, key: int | str, args: Any, kwargs: Any) -> Any:
        if isinstance(key, str) and key.startswith("--"):
            name, _, value = key[2:].partition("=")
            return option(name, {"": None, "true": True}.get(value, value))
        return super().get_value(key, args, kwargs)

    def format_field(self, value: Any, format_spec: str) -> str:
        match format_spec.split(" ", 1):
            case ["quoted", *limit]:
                return quoted(value, *map(int, limit))
            case ["counted", noun]:
                return counted(value, noun)
            case ["percent"]:
                return percent(value)
            case [flag] if flag.startswith("--"):
                return option(flag[2:], value)
        return format(value, format_spec)


_QUESTIONS = {
    "of_question": "Question {names:quoted}: {note}",
    "gold_everywhere": "{source:quoted 3} has gold for every item, so gold replaces the votes of all {items:,}. "
    "To use the votes, pass {--no_gold=true}.",
    "given_gold_everywhere": "There is gold for every item, so gold replaces all votes. "
    "To use them, leave out {--gold}, or pass {--no_gold=true} for the export's own.",
    "gold_adds_class": "{source} has {names:quoted}, which nobody voted for. It is added to the classes.",
    "gold_without_votes": "{items:,} items of {source} have no votes, and are ignored.",
    "gold_without_inputs": "{items:,} items of {source} are not in {file}, and are ignored.",
    "column_is_no_gold": "{file}: {column!r} is not used. If it holds true classes, pass {column:--columns.gold}.",
    "votes_left_out": "Left out {votes:,} votes by {names:quoted}.",
    "items_lose_votes": "{items:,} items lose every vote, and get no label: {ids:quoted 5}.",
    "items_lose_votes_to_model": "{items:,} items lose every vote, and are left to the model: {ids:quoted 5}.",
    "repeats": "{votes:,} votes were repeated by the same annotator on the same item; the last counts.",
}
_LONE = "{lone:,} of {items:,} items have only one vote. The annotators' skill, and so the confidence in a label, "
_NO_CHANCES = ": do not read the probabilities as chances of being right. Have some items labelled three times."
_FALLS_BACK = " not clearly predict the votes, so 'joint' falls back to the votes alone, as 'calibrated'."
_TIES = "The votes tie on {tied:,} of {items:,} items ({share:.0%}); with {method}, "
_HOLD_BACK = " {--min_confidence} holds uncertain items back."
_BY_MODEL = "{items:,} items have no votes, and get the label of a model of their content. "
_LABELS = {
    "plain_method": "The votes do not say who cast them, which {usual!r} must know. So {plain!r} is used.",
    "plain_shares": "The votes do not say who cast them, which {usual!r} must know. So {plain!r} is used: each "
    "class's share.",
    "unsuited_method": "The method {method!r} does not suit the scheme of {names:quoted}, so the default is used "
    "there.",
    "unused_content": "The method {method!r} reads only the votes. To use the items' content, pass {--method=joint}.",
    "default_ignores_content": "The default method reads only the votes. To use the items' content, pass "
    "{--method=joint}.",
    "unused_probs": "Only {--method=crowdlab} and {--method=joint} use {--probs}, so {method} ignores them.",
    "lone_votes": _LONE + "cannot be known from these votes" + _NO_CHANCES,
    "lone_votes_with_gold": _LONE + "cannot be known beyond what the gold shows" + _NO_CHANCES,
    "lone_answers": "{lone:,} of {items:,} items have only one vote. The annotators' skill, and so how sure a label "
    "is, cannot be known from these votes. Have some items labelled three times.",
    "failed_method": "The method {method!r} {found}. Try {better:--method}.",
    "averages_in": "averages in {part!r}, which {found}",
    "inflated_class": "gives the class '{name}' {mass:.0%} of the probability, where it has {voted:.1%} of the votes",
    "overruled_class": "overrules {lost:,} of {held:,} majorities of three quarters or more for the class '{name}'",
    "against_gold": "goes against the gold: it follows '{annotator}' on {trust:.0%} of their votes, though they are "
    "right on {right:,} of {tested:,} gold items",
    "ties_left": _TIES + "{left:,} stay tied, and get the first class." + _HOLD_BACK,
    "ties_decided": _TIES + "the annotators' records decide them." + _HOLD_BACK,
    "tokens_without_votes": "{tokens:,} tokens have no votes. They stay in their sentences, with the tag O and no "
    "probabilities.",
    "by_model_column": _BY_MODEL + "The column from_model marks them, and {--min_confidence} applies.",
    "by_model_attrs": _BY_MODEL + "The result's attrs['from_model'] lists them.",
    "crowdlab_weights": "CROWDLAB's usual weights would all but ignore the votes here, as they do when one class "
    "dominates or annotators share no items. They are measured against a blind guess instead, and the model cannot "
    "overrule two or more unanimous votes.",
    "useless_probs": "The model's probabilities do" + _FALLS_BACK,
    "useless_content": "The items' content does" + _FALLS_BACK + " There may be too few items, or the wrong input "
    "column or model. The labels of any items without votes are little more than guesses.",
}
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
    "votes, so annotators would mostly agree by chance. Gwet's AC1, which such a skew does not lower, is {ac1:.2f}. "
    "The doubt is about the rarer votes: another annotator matches {matched:.0%} of them.",
    "near_misses": "The classes are numbers, and most disagreements are near misses, which these measures count in "
    "full. If the classes form a scale, the ordinal alpha applies, and it is {alpha:.2f}. {--scheme=ordinal} reads "
    "them so.",
    "bloc": _BLOC + ". {meaning}",
    "merged_bloc": _BLOC + ", so their votes count once here. {meaning}",
    "bloc_copying": "Votes cannot show who copied, so one of them may be blameless: when you leave them out, keep one.",
    "bloc_dependent": "They also go against the others together. Votes cannot tell partial copying from an honest "
    "school of opinion, so they are not flagged for it, and intervals that depend on it are withheld.",
    "bloc_undecided": "Votes cannot tell whether they are copying or simply right, so they are not flagged for it. "
    "More gold, or more annotators on their items, would tell.",
    "more_blocs": "{blocs:,} more groups answer nearly alike; see the agreement by pair.",
    "paired": "The quality of {names:quoted 5} is withheld: when only two voices disagree, votes cannot show who is "
    "wrong. Add gold, or a third annotator on some of their items.",
    "three_voices": "Among three voices and without gold, two who share a mistake look right and the third looks "
    "wrong. The estimates assume that they err independently.",
    "schools": "The annotators fall into two schools of opinion: {first:quoted 5}; and {second:quoted 5}. Two of one "
    "school agree {within:.0%} of the time, and two of different schools {across:.0%}. Votes cannot tell which is "
    "right, so nobody is flagged for their school, and intervals that depend on it are withheld or come from gold "
    "alone. Read the items on which they differ, and clarify the guidelines.",
    "too_few_peers": "Votes cannot show who is off among {names:quoted 5}: they are compared with only one other "
    "annotator, or with others who differ too. So they are not flagged. Add gold, or another annotator.",
    "wild_votes": "Far from all other votes: {votes:,}, such as {label} by {annotator:quoted} on {item:quoted}. "
    "The flags and offsets draw such votes in, and with that alpha is {alpha:.2f}.",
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
    "low_bar": "The people hardly agree ({agreement:.2f}, where 0 is chance and 1 is perfect), so they are a low bar.",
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
_BUY = "Buy {votes:counted vote} on {items:counted item}, the most useful first."
_FEWER = "With at most {votes_an_item:counted vote} an item, {votes_saved:,} fewer in all, "
_NEXT = {
    "no_budget": "The budget is 0, so there are no votes to buy.",
    "nothing_to_buy": "No vote is worth buying: every item has gold, or a label that more votes would hardly change.",
    "buy": _BUY,
    "buy_fewer": _BUY + " Keep the other {kept:,}: further votes would change next to nothing, and no item gets more "
    "than {most} in one round.",
    "nobody_named": "The votes do not say who cast them, so no annotator is named. Ask people who have not seen the "
    "item.",
    "workload": "The work goes to {annotators:counted annotator}, at most {most:,} each.",
    "someone_new": "No annotator is named for {votes:counted vote}, as everyone suitable has seen the item or is asked "
    "already. Bring in someone new.",
    "not_asked": "Not asked, because the audit flags them: {names:quoted 5}.",
    "unknown_gain": "Cannot tell what more votes will gain in the {scheme} scheme. The least sure items come first.",
    "labels_changed": _FEWER + "{labels_changed:.1%} of the labels would differ.",
    "accuracy_lost": _FEWER + "{labels_changed:.1%} of the labels would differ, at a cost of about {points:.1f} points "
    "of accuracy.",
    "mean_shift": _FEWER + "the estimates would move by {mean_shift:.2g} on average.",
}
_MODELS = {
    "all_tied": "The votes tie on every held-out item, so the model is neither calibrated nor scored.",
    "few_held_out": "Only {items} items were held out, so the scores and the temperature are rough.",
    "no_better_than_shares": "The model is not clearly better than always predicting the class shares. Check that it "
    "reads the right input, or try more items, another pretrained model or fine-tuning.",
    "never_predicted": "No held-out item was labelled {names:quoted}. To find a rare class, rank items by its "
    "probability instead of taking the label.",
    "no_model": "{folder} holds no model: {reason}",
    "cache_unwritable": "The features cannot be kept in {folder}: {reason}. The next command will encode the items "
    "again. Set the environment variable {variable} to another folder, or to off.",
}
_USE = "Use {method:--method}. "
_RECORD = "where they differ on the gold, {winner} beats {loser} by {wins:,} to {losses:,}"
_COMPARE = {
    "use_clear_winner": _USE + "It is clearly more accurate: " + _RECORD + ".",
    "use_content": _USE + "It also reads the items, does no worse than {baseline} here, and no method is clearly "
    "better.",
    "use_unbeaten": _USE + "No method is more accurate on this gold.",
    "use_despite_lead": _USE + "No method is clearly more accurate: " + _RECORD + ", which may be luck.",
    "use_with_gold": "Use {method:--method} with {--gold}. The gold shows mistakes that many annotators share. That "
    "method corrects for them once it has the gold, which these scores cannot show.",
    "worse_probabilities": "The probabilities of {method} are clearly worse, by the NLL. To train on soft labels or to "
    "trust a confidence, keep the method that the differences are taken from.",
    "little_gold_to_compare": "With {items:,} gold items only a large lead is clear. Two points take {enough:,} or "
    "more.",
    "gold_lacks_classes": "The gold has no item of {names:quoted 5}, so it cannot show who finds those.",
    "gold_unlike_others": "The gold items have {on_gold:.1f} votes each and the others {on_rest:.1f}, so these scores "
    "may not hold for the others. Gold on a random sample of the items would.",
}
_SCORES = {
    "impossible_gold": "{items:,} items have a probability of 0 for their gold. That counts as {least:g}, and swamps "
    "the NLL and the CLL. The paper's tables use {smoothing:--smoothing}.",
    "index_as_ids": "The gold's index is taken for item ids. If the gold is in the order of the rows instead, pass it "
    "as a list.",
    "no_probabilities": "{items:,} items of {source} have no probabilities, and are left out.",
    "no_column_for_class": "The probabilities have no column for {names:quoted} of {source}, which therefore gets 0.",
}
WORDS = _QUESTIONS | _LABELS | _AUDIT | _ROUNDS | _CANDIDATES | _NEXT | _MODELS | _COMPARE | _SCORES
