"""What joins the stages into a study: the plan of its files, and the work of each job."""
