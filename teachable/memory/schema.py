"""The tables of the current format. `docs/memory.md` says what each holds."""

FORMAT = 2

IGNORED = 0
"""The category of things to ignore. Its label is empty, which no taught label is."""

EVERY_FILE = """
    CREATE TABLE identity (memory_id TEXT NOT NULL);
    CREATE TABLE states (name TEXT PRIMARY KEY, arrays BLOB NOT NULL, checksum INTEGER);
"""

ADDED_IN_FORMAT_2 = f"""
    INSERT INTO categories (id, label) VALUES ({IGNORED}, '');
    CREATE INDEX views_by_rounded_id ON views (rounded_id);
    CREATE TABLE clock (latest INTEGER NOT NULL);
    INSERT INTO clock SELECT coalesce(max(clock), 0) FROM lessons;
    CREATE TABLE encodings (
        view_id INTEGER NOT NULL REFERENCES views ON DELETE CASCADE, encoder TEXT NOT NULL,
        kind TEXT NOT NULL, checksum INTEGER NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (view_id, encoder));
"""

# A NULL label marks a category that is gone, and a NULL category a view that was forgotten.
LESSONS = f"""
    CREATE TABLE categories (id INTEGER PRIMARY KEY, label TEXT, successor INTEGER);
    CREATE INDEX categories_by_label ON categories (label);
    CREATE TABLE lessons (
        number INTEGER PRIMARY KEY AUTOINCREMENT, view_id INTEGER NOT NULL UNIQUE,
        category INTEGER REFERENCES categories,
        position INTEGER DEFAULT 0, clock INTEGER DEFAULT 0, rename_clock INTEGER DEFAULT 0);
    CREATE INDEX lessons_by_category ON lessons (category);
    CREATE TABLE views (
        view_id INTEGER PRIMARY KEY REFERENCES lessons (view_id) ON DELETE CASCADE, rounded_id INTEGER,
        time REAL, robot TEXT, place TEXT, checksum INTEGER, arrays BLOB NOT NULL);
    CREATE TABLE changes (number INTEGER PRIMARY KEY, description TEXT NOT NULL, kind TEXT, time REAL);
    CREATE TABLE categories_before (
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE, id INTEGER NOT NULL,
        label TEXT, successor INTEGER, PRIMARY KEY (change, id));
    CREATE TABLE lessons_before (
        change INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE, view_id INTEGER NOT NULL,
        category INTEGER, position INTEGER DEFAULT 0, clock INTEGER DEFAULT 0, rename_clock INTEGER DEFAULT 0,
        PRIMARY KEY (change, view_id));
    {ADDED_IN_FORMAT_2}
"""
