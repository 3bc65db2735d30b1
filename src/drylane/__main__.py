import sys

from drylane.cli import main

sys.exit(main())
