# One wide spreadsheet holds the texts and the votes. There is no gold, so the latest reviews' votes are the target.
own_tasks:
  reviews:
    votes: votes.csv
    test: {by: time, column: date}
    note: simulated
