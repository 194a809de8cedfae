import sys

from pg_env.cli import main

if __name__ == "__main__":
    sys.exit(main())
