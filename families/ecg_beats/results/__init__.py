"""What a solution does on records that never gave it feedback. `pipeline` has the steps."""
