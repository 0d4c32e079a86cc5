"""`python -m ancon` is the `ancon` command."""

from ancon._cli import main

raise SystemExit(main())
