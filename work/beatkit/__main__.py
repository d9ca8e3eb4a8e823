from beatkit._cli import main

raise SystemExit(main())
