from beatforge.cli import main

raise SystemExit(main())
