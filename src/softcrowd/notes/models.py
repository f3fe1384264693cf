"""The words of notes on models."""

WORDS = {
    "all_tied": "The votes tie on every held-out item, so the model is neither calibrated nor scored.",
    "few_held_out": "Only {items} items were held out, so the scores and the temperature are rough.",
    "no_better_than_shares": "The model is not clearly better than always predicting the class shares. Check that it "
    "reads the right input, or try more items, another pretrained model or fine-tuning.",
    "no_better_than_mean": "The model is not clearly better than always predicting the mean. Check that it reads the "
    "right input, or try more items, another pretrained model or fine-tuning.",
    "easy_gold": "The votes agree clearly more on the items with gold than on the rest. So the scores against gold "
    "flatter the model, and the gold was not allowed to make it surer.",
    "labels_corrected": "{file}: {items:counted label} in the column {column!r} differ from what their probabilities "
    "say. They are taken for corrections, and count as certain.",
    "truncated": "{texts:,} of {of:counted text} are too long for the pretrained model or for max_length, so it read "
    "only their start.",
    "precision_reached": "Items with a confidence of {confidence:.4f} or more are decided. Of held-out items, "
    "{share:.0%} were, and those matched {meaning} at least {bound:.1%} of the time, with {sure:.1%} confidence.",
    "precision_needs_gold": "Without gold, the mistakes that the model shares with the majority count as right.",
    "precision_unreached": "No threshold reaches a precision of {precision:g}, so no item is decided. The most that "
    "the {items:,} held-out items vouch for is {bound:.3f}. Ask for less, or fit on more items or better labels.",
    "left_for_people": "{left:,} of {of:counted item} ({share:.1%}) are left for people.",
    "export_sees_centre": "This model sees only an image's central square. Cut that out before you resize it, and "
    "expect the probabilities to differ a little from those of predict.",
    "gpu_unusable": "This machine has an NVIDIA GPU that torch {torch} cannot use, most likely as its driver is too "
    "old. Update the driver, or install a torch that was built for an older CUDA.",
    "on_the_cpu": "{reason} The CPU does the work for now.",
    "never_predicted": "No held-out item was labelled {names:quoted}. To find a rare class, rank items by its "
    "probability instead of taking the label.",
    "no_model": "{folder} holds no model: {reason}",
    "cache_unwritable": "The features cannot be kept in {folder}: {reason}. The next command will encode the items "
    "again. Set the environment variable {variable} to another folder, or to off.",
}
