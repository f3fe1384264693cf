"""The words of notes on votes, labels, the choice of a method and the next round."""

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
    "roster_of_strangers": "{file} names nobody who has voted. It has {listed:quoted 3}, and the votes "
    "{voters:quoted 3}. If they are the same people, use the same names.",
    "roster_without_groups": "{file} has no column named group, so there are no groups. To make some, give that name "
    "to one of {columns:quoted}.",
    "small_groups": "The roster puts {people:counted annotator} in groups of under {least} who voted. They count as in "
    "no group, so that no result singles them out.",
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
    "opinions_have_no_gold": "Opinions have no true answer, so the gold of {items:counted item} changes no label.",
    "groups_need_opinions": "The roster's groups change no label. To get each group's, pass {--target=opinions}.",
    "gold_only_anchors": "The gold is no random sample: {how}. So it shows whom to trust, but not the mistakes that "
    "the annotators share. {--gold_sample} of `softcrowd next` draws a sample that would.",
    "gold_differs": "{on_gold:.0%} of the gold items {trait}, and {on_rest:.0%} of the others",
    "has_more_votes": "have more votes than is usual",
    "has_fewer_votes": "have fewer votes than is usual",
    "has_clearer_votes": "have clearer votes than is usual",
    "has_murkier_votes": "have less clear votes than is usual",
    "is_voted": "are {name!r} by the votes",
    "is_rated_above": "are above {level:.3g} by the votes",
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
    "beyond_roster": "No annotator is named for {votes:counted vote}, as everyone on the roster has seen the item or "
    "reached their limit. Raise a limit, or bring in someone new.",
    "spread_gain": "The expected squared error of these items' shares should fall by about {fall:.0%}, and that of all "
    "items by {overall:.1%}.",
    "not_asked": "Not asked, because the audit flags them: {names:quoted 5}.",
    "unknown_gain": "Cannot tell what more votes will gain in the {scheme} scheme. The least sure items come first.",
    "labels_changed": _FEWER + "{labels_changed:.1%} of the labels would differ.",
    "accuracy_lost": _FEWER + "{labels_changed:.1%} of the labels would differ, at a cost of about {points:.1f} points "
    "of accuracy.",
    "mean_shift": _FEWER + "the estimates would move by {mean_shift:.2g} on average.",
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
    "use_for_opinions": "For the spread of people's opinions, use {--target=opinions}. No method is clearly better "
    "than its default.",
    "use_other_for_opinions": "For the spread of people's opinions, use {--target=opinions} with {method:--method}. "
    "Its NLL is clearly lower than the default's.",
    "not_for_truth": "These scores say nothing of the target truth: a method that finds the right answer is too sure "
    "of the next vote. To compare for that, give some items' true classes with {--gold}.",
    "worse_probabilities": "The probabilities of {method} are clearly worse, by the NLL. To train on soft labels or to "
    "trust a confidence, keep the method that the differences are taken from.",
    "little_gold_to_compare": "With {items:,} gold items only a large lead is clear. Two points take {enough:,} or "
    "more.",
    "gold_lacks_classes": "The gold has no item of {names:quoted 5}, so it cannot show who finds those.",
    "gold_unlike_others": "The gold items have {on_gold:.1f} votes each and the others {on_rest:.1f}, so these scores "
    "may not hold for the others. Gold on a random sample of the items would.",
}
WORDS = _QUESTIONS | _LABELS | _NEXT | _COMPARE
