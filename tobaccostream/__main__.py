import sys

from tobaccostream.cli import main

sys.exit(main())
