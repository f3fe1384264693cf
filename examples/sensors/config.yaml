# Numeric features, so no model is downloaded. Whole sites are held out, and an own method joins the seven.
own_tasks:
  sensors:
    votes: votes.csv
    items: items.csv
    test: {by: group, column: site}
    note: simulated
own_methods:
  add_one: methods.py:add_one
