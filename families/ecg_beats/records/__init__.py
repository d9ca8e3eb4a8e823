"""From WFDB files to the arrays that ship: roles, reading, resampling and pins."""
