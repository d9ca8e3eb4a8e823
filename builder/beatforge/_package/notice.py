NOTICE = "A local package is not an official EdgeBench task and qualifies for no leaderboard."
