"""The one reader for users' tables: bytes → `RawTable` → typed `Table` → `Dataset`."""
