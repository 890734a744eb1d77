"""`python -m tinyattn`."""

from tinyattn.train.cli import main

raise SystemExit(main())
