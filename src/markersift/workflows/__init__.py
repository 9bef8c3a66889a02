"""Each command's whole job, from its options to its results. A front end only fills in the options and shows those."""
