from beatkit._commands import main

raise SystemExit(main())
