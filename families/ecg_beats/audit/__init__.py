"""What a solution does on records that never gave it feedback: for `audit`, and for `rank`."""
