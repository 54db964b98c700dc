"""The `uatr` command, made to compile even a run that does not repay it."""

from unittest.mock import patch

from uatrlib.cli import main

with patch("uatrlib.recognition.training.repays_compiling", lambda *_: True):
    main()
