from beatforge.cli import _run_as_program

raise SystemExit(_run_as_program())
