"""The screen on which a result is checked cell by cell, and then taught and counted again."""
