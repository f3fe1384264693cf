"""The one step that guesses: from the profile of a table and the options given to a spec. Names only break ties."""
