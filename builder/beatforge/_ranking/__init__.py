"""From measured runs to a ranking: its rows, places and hours, its page and its CSV."""
