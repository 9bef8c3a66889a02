"""What is said of all the samples at once: the data, each feature's own test and the markers. None of it is scored."""
