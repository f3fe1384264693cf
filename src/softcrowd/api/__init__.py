"""The public functions and objects, and the one place that joins the stages. The commands call these too."""
