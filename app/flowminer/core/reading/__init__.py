"""Reading tables as people save them.

A module of `formats` cuts a file into batches of cells. `interpret` decides what the cells mean. `table` puts the
two together for a whole file, and `stream` for rows that are scored one batch at a time.
"""
