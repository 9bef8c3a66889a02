"""The page in the browser: a form over the command line's options, whose work is done by the same workflows."""
