"""The product's settings, kept away from the user's own data and servers."""

import atexit
import os
import shutil
import tempfile

os.environ["PODFATE_DATA_DIR"] = tempfile.mkdtemp(prefix="podfate-tests-")
atexit.register(shutil.rmtree, os.environ["PODFATE_DATA_DIR"], ignore_errors=True)
for _name in ("REDIS_URL", "DATABASE_URL", "PUBLIC_URL"):
    os.environ.pop(_name, None)

from explorer.settings import *  # noqa: E402, F403

WHITENOISE_AUTOREFRESH = True  # or each test's client would index the static files anew
