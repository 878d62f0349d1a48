"""Export formats of editing programs, written from plain records.

`--help` loads this package, so it must not import NumPy, a decoder or an encoder.
"""
