"""The core's trainer, and the learners that it can be given."""
