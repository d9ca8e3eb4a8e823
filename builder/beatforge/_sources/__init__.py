"""From any copy of a database to a folder of verified files."""
