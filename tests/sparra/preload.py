"""What each forked command would otherwise import anew."""

import importlib

for name in ("heal.models.anthropic", "heal.models.openai", "sparra.cli.steering", "sparra.cli.runs"):
    importlib.import_module(name)

from heal.models.conversation import Conversation  # noqa: E402
from heal.models.providers import connect  # noqa: E402
from sdk_examples.scripted import Provider, call, text  # noqa: E402

# The SDKs build their models on first use.
for name in ("anthropic", "openai"):
    with Provider(call("none"), text("Done.")) as server:
        key, url = server.environment(name).values()
        Conversation(connect(name, None, url, key), "", [], 10**6).say("Hello")
