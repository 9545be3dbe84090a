"""Settings come from the environment; docs/configuration.md lists every variable."""

import os
import sys
from datetime import timedelta
from pathlib import Path
from typing import Any

import django_stubs_ext
from django.http.request import split_domain_port

from genetree_site import environment as env
from learning.home import home_dir

django_stubs_ext.monkeypatch()
# NumPy's matrices here are small. On a busy machine, its threads spend far longer waiting for
# each other than multiplying.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

SERVER_HOME = Path(home_dir()) / "server"
SERVER_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)

# A wheel carries templates and static files inside this package; a clone has them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

SECRET_KEY = env.text("GENETREE_SECRET_KEY") or env.stored_secret(SERVER_HOME / "secret-key")
DEBUG = False

_public = env.origin("GENETREE_PUBLIC_URL")
PUBLIC_URL = _public.geturl()
TRUSTED_PROXIES = env.networks("GENETREE_TRUSTED_PROXIES")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(split_domain_port(_public.netloc)[0])
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if _public.scheme == "https":
    # RequestMiddleware drops this header unless a trusted proxy sent it.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = _public.netloc
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# Cookies ignore ports, so the usual name would clash with any other Django site on this machine.
SESSION_COOKIE_NAME = "genetree_session"

DATA_UPLOAD_MAX_MEMORY_SIZE = 16 << 20
MAX_UPLOAD = 1024 << 20
MAX_ANONYMOUS_BODY = 64 << 10
MAX_JSON_DEPTH = 64
MAX_JSON_VALUES = 1_000_000
REQUESTS_PER_MINUTE = env.number("GENETREE_REQUESTS_PER_MINUTE", 12_000)
ANONYMOUS_REQUESTS_PER_MINUTE = env.number("GENETREE_ANONYMOUS_REQUESTS_PER_MINUTE", 600)
METRICS_TOKEN = env.text("GENETREE_METRICS_TOKEN")

INSTALLED_APPS = [
    "learning",
    "learning.devices",
    "learning.judge",
    "learning.pipeline",
    "genes",
    "genetree_site",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "guardian",
    "ninja",
    "template_partials",
]
MIDDLEWARE = [
    "genetree_site.middleware.RequestMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "genetree_site.assets.StaticFiles",
    "genetree_site.middleware.ApiMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "genetree_site.middleware.PageLimitsMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "learning.views.middleware.PageMiddleware",
    "learning.views.resubmission.ResubmissionMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "genetree_site.urls"
WSGI_APPLICATION = "genetree_site.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["template_partials.templatetags.partials"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "genetree_site.assets.VersionedStorage"},
}

WEB_THREADS = 8
WORKER_THREADS = 8
DATABASES = {"default": env.database(env.text("DATABASE_URL"), SERVER_HOME / "genetree.sqlite3")}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
    "guardian.backends.ObjectPermissionBackend",
]
OIDC_ISSUER = env.secure_url("GENETREE_OIDC_ISSUER")
OIDC_CLIENT_ID = env.text("GENETREE_OIDC_CLIENT_ID")
OIDC_CLIENT_SECRET = env.text("GENETREE_OIDC_CLIENT_SECRET")
OIDC_SCOPES = env.text("GENETREE_OIDC_SCOPES", "openid email profile")
OIDC_GROUPS_CLAIM = env.text("GENETREE_OIDC_GROUPS_CLAIM", "groups")
OIDC_ALLOWED_GROUPS = env.names("GENETREE_OIDC_ALLOWED_GROUPS")
OIDC_ALLOWED_DOMAINS = [name.lower() for name in env.words("GENETREE_OIDC_ALLOWED_DOMAINS")]
ANONYMOUS_USER_NAME = None
PASSWORD_HASHERS = ["django.contrib.auth.hashers.Argon2PasswordHasher"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "projects"
LOGOUT_REDIRECT_URL = "login"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "registration/locked_out.html"
# A failed attempt is stored with its form, and the invitation's form names its passwords so.
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "password1", "password2"]
AXES_RESET_ON_SUCCESS = True
AXES_VERBOSE = False
AXES_ENABLE_RETRY_AFTER_HEADER = True
# That log keeps the path of each sign-in, which holds the secret of a link.
AXES_DISABLE_ACCESS_LOG = True
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}

EMAIL_CONFIGURED = bool(env.text("GENETREE_EMAIL_URL"))
if EMAIL_CONFIGURED:
    vars().update(env.email("GENETREE_EMAIL_URL"))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.text("GENETREE_EMAIL_FROM", "genetree@localhost")
NOTIFICATION_WEBHOOK = env.text("GENETREE_NOTIFICATION_WEBHOOK")
OUTBOUND_ALLOW_LIST = env.words("GENETREE_OUTBOUND_ALLOW_LIST")

# Models are named as pydantic-ai names them ("provider:model"); empty means the built-in one.
JUDGE_MODEL = env.text("GENETREE_JUDGE_MODEL")
AUTHOR_MODEL = env.text("GENETREE_AUTHOR_MODEL")
CHAT_MODEL = env.text("GENETREE_CHAT_MODEL", AUTHOR_MODEL)
PROMPT_MODELS = env.words("GENETREE_PROMPT_MODELS")
MODEL_TIMEOUT_SECONDS = env.number("GENETREE_MODEL_TIMEOUT", 30)

JOB_LEASE_SECONDS = env.number("GENETREE_JOB_LEASE", 45)
SWEEP_SECONDS = min(10, JOB_LEASE_SECONDS / 3)
CELERY_BROKER_URL = env.broker("CELERY_BROKER_URL")
if not CELERY_BROKER_URL:
    CELERY_BROKER_URL = "filesystem://localhost"
    _queue = SERVER_HOME / "queue"
    _queue.mkdir(exist_ok=True)
    CELERY_BROKER_TRANSPORT = "genetree_site.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {
        "data_folder_in": str(_queue),
        "data_folder_out": str(_queue),
        "polling_interval": 0.05,
    }
else:
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "global_keyprefix": env.text("GENETREE_BROKER_PREFIX", "genetree:"),
        "socket_connect_timeout": 1,
        "socket_timeout": 5,
        "max_retries": 0,
    }
if CELERY_BROKER_URL.startswith("rediss://"):
    # Kombu would take any certificate.
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_DEFAULT_QUEUE = "quick"
CELERY_TASK_IGNORE_RESULT = True
# The job's row is what lasts: a request never waits for a broker that is down.
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_BEAT_SCHEDULE: dict[str, Any] = {
    "sweep": {
        "task": "learning.jobs.sweep",
        "schedule": SWEEP_SECONDS,
        "options": {"expires": 3 * SWEEP_SECONDS},
    },
    "heartbeat": {
        "task": "learning.jobs.heartbeat",
        "args": ["long"],
        "schedule": SWEEP_SECONDS,
        "options": {"queue": "long", "expires": 3 * SWEEP_SECONDS},
    },
}

_log_level = env.choice(
    "GENETREE_LOG_LEVEL", ("info", "warning", "error"), "info" if PUBLIC_URL else "warning"
)
_log_format = env.choice(
    "GENETREE_LOG_FORMAT", ("json", "text"), "text" if sys.stderr.isatty() else "json"
)
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {
            "()": "genetree_site.logs.TextFormatter",
            "fmt": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        },
        "json": {
            "()": "genetree_site.logs.JsonFormatter",
            "fmt": "%(levelname)s %(name)s %(process)d %(message)s",
            "rename_fields": {"levelname": "level", "name": "logger"},
            "timestamp": True,
        },
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": _log_format}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": _log_level.upper()} for name in ("genetree_site", "genes", "learning")},
        "django": {"handlers": [], "level": "WARNING"},
        # These quote paths, which can hold a link's secret. The request log covers the same events.
        **{name: {"level": "CRITICAL"} for name in ("django.request", "django.security", "axes")},
    },
}
