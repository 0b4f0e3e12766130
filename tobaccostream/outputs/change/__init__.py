"""A comparison as tables, a report and a crew's sheet."""
