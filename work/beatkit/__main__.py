try:
    from beatkit._cli import main

    raise SystemExit(main())
except KeyboardInterrupt:
    raise SystemExit(130) from None
