"""`nightgate doctor`: checks that change nothing, each of which names the fix for what it finds."""
