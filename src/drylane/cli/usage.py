class UsageError(Exception):
    """A wrong command line that argparse cannot see. It exits with status 2."""
