"""`make label` from start to end: reads the recording, runs the solution, and writes the beats."""

import hashlib
import sys
from argparse import Namespace
from itertools import chain, count
from pathlib import Path

from beatcommon.output import escaped, show
from beatcommon.scratch import write_atomically
from beatkit._kit import Settings, UsageError, read_ledger
from beatkit._labelling import beats, formats, leads, outputs
from beatkit._running.launcher import Solution
from beatkit._validation.scorer import Scorer
from beatkit._validation.summary import TITLES, wrapped
from beatkit.tally import Tally


def label(options: Namespace, solution: Solution, settings: Settings) -> None:
    if not settings.task_job.finds_beats:
        raise UsageError("this task's solutions are told where the beats are. Use a Holter task's")
    if not options.file:
        raise UsageError("name the recording, as in: make label FILE=ecg.edf")
    if not options.solution and _is_the_starter(solution):
        raise UsageError(
            "solution/ is the untouched starter, which misses many beats. Add"
            " SOLUTION=examples/small_net, or a better one of your own. SOLUTION=solution insists"
        )
    show(f"Reading {escaped(str(options.file))}", sys.stderr)
    found = formats.leads_in(options.file, options.rate, options.unit)
    chosen = leads.choose_leads(found, options.leads, options.unit)
    # Both of these can fail, so they come before the solution's long run.
    leads.library("wfdb")
    options.out.mkdir(parents=True, exist_ok=True)
    show(f"Labelling {escaped(outputs.description(chosen))}", sys.stderr)
    answer, credit = beats.find_beats(solution, settings, chosen), _credit(solution, settings)
    is_doubtful = not beats.resemble_each_other(chosen, answer)
    warning = f"{outputs.UNLIKE} " * is_doubtful + outputs.NOTICE
    files = {
        ".beats.csv": outputs.as_csv(answer, chosen[0].rate),
        ".beats": outputs.as_annotations(answer, chosen[0].rate),
        ".beats.html": outputs.as_page(options.file.name, credit, warning, chosen, answer),
    }
    counts = ", ".join(f"{label} {total:,}" for label, total in outputs.counts(answer).items())
    show(f"{len(answer.samples):,} beats: {counts}")
    for path, content in _under_a_free_name(options.out / options.file.stem, files).items():
        write_atomically(path, content)
        show(f"Wrote {path}")
    show(f"{wrapped(escaped(credit))}\n{wrapped(warning)}")


def _is_the_starter(solution: Solution) -> bool:
    shipped = {
        n: digest for n, digest in read_ledger()["files"].items() if n.startswith("solution/")
    }
    contents = {
        f"solution/{name}": (solution.staged / name).read_bytes() for name in solution.files
    }
    return shipped == {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}


def _credit(solution: Solution, settings: Settings) -> str:
    """Say which solution labels the beats, and how well it does as far as the kit knows."""
    credit, scorer = f"The solution in {solution.name!r} found and labelled them.", Scorer(settings)
    own = (each.id for each in scorer.history.solutions if each.digest == solution.digest)
    if not (saved := scorer.history.with_id(next(own, ""))):
        return f"{credit} Nobody has measured it in this kit: `make score` does."
    records = [record for record in scorer.records if record.name in saved.run.answers]
    of_beats = Tally.of(records, saved.run.answers, settings.formula).pooled[:-1]
    return (
        f"{credit} {TITLES[saved.run.standing]}: {saved.entry.score:.1f} of 100, on {len(records)}"
        f" noisy records, where it missed {of_beats[:, -1].sum() / of_beats.sum():.1%} of beats."
    )


def _under_a_free_name(stem: Path, files: dict[str, bytes]) -> dict[Path, bytes]:
    """Place files by their endings, with a number in their name if other content would be lost."""
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    placings = ({Path(f"{name}{end}"): data for end, data in files.items()} for name in names)
    return next(p for p in placings if all(not f.exists() or f.read_bytes() == p[f] for f in p))
