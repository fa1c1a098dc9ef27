"""What a fix is held to. Each check names the replays that it needs, and writes what it finds into the evidence."""
