"""Fixtures that run the real command line as a user with an empty home folder."""

import pytest
from support import Cli


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)


@pytest.fixture
def vault(cli):
    """A bootstrapped vault, registered as the user's default."""
    path = cli.base / "vault"
    cli("bootstrap", "--workspace", path, "--default")
    return path
