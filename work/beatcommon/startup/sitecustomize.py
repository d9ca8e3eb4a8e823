"""Python runs this as it starts, in each process that a solution starts."""

from beatcommon.imports import restrict_imports

restrict_imports()
