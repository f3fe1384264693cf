"""The next round: which votes to buy, from whom, and what they should gain. See docs/audit.md."""
