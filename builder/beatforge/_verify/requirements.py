"""Each requirement in a sentence, as the report gives it."""

USUAL = {
    "R01": "The ZIP has one task JSON beside a BENCHMARK.yaml, and sforge's loader accepts them.",
    "R02": "The Work payload holds no evaluator, hidden label or hidden signal.",
    "R03": "The task JSON states every field that sforge needs, and fits a JSON Schema.",
    "R04": "The judge prints a structured_json result that sforge's parser reads back unchanged.",
    "R05": "The ZIP records its sources, their versions and licences, and a SHA-256 ledger.",
    "R06": "DS1 and DS2 are de Chazal's frozen lists.",
    "R07": "The data is two-channel ECG at 360 Hz with reference labels, from pinned source files.",
    "R08": "No record is on both sides.",
    "R09": "The score combines macro F1, minority F1, minority recall and robustness by record.",
    "R10": "Submitted code cannot read the hidden data or the evaluator.",
    "R11": "The score runs from 0 to 100, controls get what they should, and the best one is kept.",
    "R12": "Two builds give identical data and identical provenance hashes.",
    "R13": "The ZIP is whole, and has no secret, host path, temporary file or .DS_Store.",
}
"""The requirements that have a row in every report."""
OF_BOUNTIES = {
    "B01": "A submission scores 100, or 0 with the broken rule named.",
    "B02": "The source files ship unchanged.",
}
OF_THE_TASK = "A requirement of the task's own."
