"""Horizon's settings for production. serve.py copies this into the installed package."""

import os
import sys
from pathlib import Path

DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1"]
SECRET_KEY = os.environ["HORIZON_SECRET_KEY"]
OPENSTACK_KEYSTONE_URL = os.environ["HORIZON_KEYSTONE"]

STATIC_ROOT = str(Path(sys.prefix) / "static")
COMPRESS_OFFLINE = True

# Sessions are kept here too.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.memcached.PyMemcacheCache",
        "LOCATION": os.environ["HORIZON_MEMCACHED"],
    }
}

# Without DEBUG, Django would only mail its errors.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["stderr"], "level": "ERROR"},
}
