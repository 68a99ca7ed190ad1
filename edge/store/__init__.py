"""The SQLite store: people, armed modes and events."""
