#!/usr/bin/env python
"""Run a Spankeep command from a checkout."""

from spankeep.cli import main

if __name__ == "__main__":
    main()
