"""Check random cells of the ground, for an interval round the count that holds whatever the model does."""
