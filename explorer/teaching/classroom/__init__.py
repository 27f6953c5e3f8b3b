"""The room's answers: collected over HTTP or handed in as files, tallied and exported."""
