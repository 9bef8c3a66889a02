"""Running the procedure on every split: the jobs, where they run, and what they give."""
