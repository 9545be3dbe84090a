"""An install inside this process, for the benchmarks that try every input."""

import os
import re

import django


def every_input(database_url="", pattern=""):
    """Those of the API and the pages whose names match."""
    os.environ.update(DJANGO_SETTINGS_MODULE="tests.settings", TEST_DATABASE_URL=database_url)
    django.setup()
    from django.conf import settings
    from django.test.utils import setup_test_environment

    from genetree_site import schema
    from tests.faults import inputs
    from tests.pages.world import build_world
    from tests.support.cast import make_cast

    setup_test_environment()
    settings.REQUESTS_PER_MINUTE = settings.ANONYMOUS_REQUESTS_PER_MINUTE = 10**9
    schema.migrate(upgrade=False)
    cast = make_cast()
    found = inputs.page_inputs(inputs.page_requests(cast, build_world(cast)))
    found += inputs.api_inputs(inputs.api_requests(make_cast("other")))
    return [each for each in found if re.search(pattern, str(each))]
