"""`python -m teachable` is the `teachable` command."""

import sys

from teachable.cli import main

sys.exit(main())
