"""What each subcommand does. ``cli`` parses the arguments, and imports only the one that runs."""
