"""The panel: a model of all features, the teacher, is distilled into one of a few, the student.

Start at `distillation`. `table` holds the samples and allows for their design. `teacher` averages the fits of
`members`, and `student` finds the few features that follow it best. Both work by least squares, through `ridge`,
`forward` and `hidden`. `calibration` then puts their scores on the outcome's own scale.

No threshold here carries an error rate. They bear on how well a panel predicts, which a study's folds measure, or
they save time.
"""
