"""The camera filter and SORT's step, which give the running count."""
