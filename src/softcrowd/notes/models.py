"""The words of notes on models."""

WORDS = {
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
