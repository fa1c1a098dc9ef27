import os

from django.core.wsgi import get_wsgi_application

import timeless

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
app = timeless.record(get_wsgi_application())
