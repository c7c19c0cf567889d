"""The tables of the index."""

# Raise this when any table changes, those of `search` too: old indexes are then rebuilt.
VERSION = 18


def checked(name: str, columns: str, *, key: str, on_reading: str = "") -> tuple[str, str]:
    """Statements for a table `stored_NAME` whose rows have checksums, and for its view NAME.

    Write to the table, and read the view, which fails on a damaged row. With `on_reading`, only a
    query that uses that column checks the row, so others can still be answered from an index.
    """
    types = {words[0]: words[1] for words in map(str.split, columns.split(","))}
    joined = " || char(9) || ".join(f"ifnull({column}, '')" for column in types)
    # `found` is a column, since SQLite would put a query's constants into an expression here.
    guarded = f"iif(checksum = found, {on_reading or 1}, damaged())"
    shown = ", ".join(guarded if column == on_reading else column for column in types)
    return (
        f"""CREATE TABLE IF NOT EXISTS stored_{name} ({columns},
        found INTEGER AS (crc32(CAST({joined} AS BLOB))), checksum INTEGER AS (found) STORED,
        PRIMARY KEY ({key})) {"" if types.get(key) == "INTEGER" else "WITHOUT ROWID"}""",
        f"""CREATE VIEW IF NOT EXISTS {name} ({", ".join(types)}) AS
        SELECT {shown} FROM stored_{name} {"" if on_reading else f"WHERE {guarded}"}""",
    )


_VERSION_COLUMNS = "kind TEXT, key TEXT, seq INTEGER, body BLOB"
# A record's line in the graph file.
LINE = "iif({0}.kind = 'node', CAST(json_quote({0}.key) || ': ' || {0}.body AS BLOB), {0}.body)"

SCHEMA = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID",
    "CREATE TABLE damage (line INTEGER PRIMARY KEY, offset INTEGER)",
    *checked(
        "changes",
        """id TEXT UNIQUE, counter INTEGER, seq INTEGER, time TEXT, actor TEXT, reason TEXT,
        undoes TEXT, synced INTEGER""",
        key="seq",
    ),
    "CREATE TABLE editions (id TEXT PRIMARY KEY, edition TEXT) WITHOUT ROWID",
    "CREATE INDEX changes_counter ON stored_changes (counter)",
    "CREATE INDEX changes_undoes ON stored_changes (undoes) WHERE undoes > ''",
    # Clustered in the order of the graph file, with each body ready to be written into it.
    # A deleted record has no body.
    *checked("records", _VERSION_COLUMNS, key="kind, key", on_reading="body"),
    "CREATE INDEX records_seq ON stored_records (seq)",
    # The sum of the checksums of each kind's lines, which also shows a lost or outdated one.
    "CREATE TABLE sums (kind TEXT PRIMARY KEY, total INTEGER) WITHOUT ROWID",
    "INSERT INTO sums VALUES ('node', 0), ('edge', 0)",
    *checked("past", _VERSION_COLUMNS, key="kind, key, seq", on_reading="body"),
    "CREATE INDEX past_seq ON stored_past (seq)",
    # The versions that had lost before they arrived, and so were never in the graph here.
    "CREATE TABLE late (kind TEXT, key TEXT, seq INTEGER, PRIMARY KEY (kind, key, seq))",
    # The changes that each version of a node replaces, and the nodes that were written in parallel.
    """CREATE TABLE replaced (key TEXT, seq INTEGER, id TEXT,
        PRIMARY KEY (key, seq, id)) WITHOUT ROWID""",
    "CREATE TABLE forks (key TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE secrets (name TEXT, value TEXT, holder TEXT, UNIQUE (name, value, holder))",
    # A claim held from `since` to `until`. For a source: its own date, and when it went missing.
    """CREATE TABLE nodes (id TEXT PRIMARY KEY, type TEXT, name TEXT, status TEXT,
        strength INTEGER, is_task INTEGER, weight INTEGER, date TEXT, path TEXT, hash TEXT,
        since TEXT, until TEXT, pinned INTEGER, bonus INTEGER, done INTEGER) WITHOUT ROWID""",
    "CREATE INDEX nodes_pinned ON nodes (id) WHERE pinned",
    "CREATE INDEX nodes_unreviewed ON nodes (id) WHERE status = 'unreviewed'",
    "CREATE INDEX nodes_ranked ON nodes (type, is_task, weight DESC, date DESC,"
    " status, since, until, pinned, done)",
    "CREATE INDEX nodes_path ON nodes (path) WHERE path != ''",
    "CREATE INDEX nodes_hash ON nodes (hash) WHERE hash != ''",
    "CREATE TABLE names (name TEXT, id TEXT, PRIMARY KEY (name, id)) WITHOUT ROWID",
    "CREATE INDEX names_id ON names (id)",
    # `version` begins the hash that a quote was found in, unless it does not matter if that is old.
    """CREATE TABLE edges (key TEXT, src TEXT, dst TEXT, type TEXT, source_id TEXT,
        evidence TEXT, said TEXT, recorded TEXT, version TEXT, status TEXT, derived INTEGER,
        shown INTEGER, PRIMARY KEY (src, key)) WITHOUT ROWID""",
    "CREATE INDEX edges_dst ON edges (dst, type, shown, derived, status)",
    "CREATE INDEX edges_source ON edges (source_id)",
    "CREATE INDEX edges_unreviewed ON edges (src) WHERE status = 'unreviewed'",
    "CREATE INDEX edges_hidden ON edges (key) WHERE NOT shown",
    # When each node, or an edge of it, last changed: what `search` catches up from.
    "CREATE TABLE touched (id TEXT PRIMARY KEY, seq INTEGER) WITHOUT ROWID",
    "CREATE INDEX touched_seq ON touched (seq)",
    """CREATE TABLE tallies (kind TEXT, type TEXT, evidence TEXT, n INTEGER,
        PRIMARY KEY (kind, type, evidence)) WITHOUT ROWID""",
    *(
        f"""CREATE TRIGGER tally_{number} AFTER {event} BEGIN
            INSERT INTO tallies VALUES ({row}) ON CONFLICT (kind, type, evidence)
            DO UPDATE SET n = n + excluded.n; END"""
        for number, (event, row) in enumerate(
            (
                ("INSERT ON nodes", "'node', new.type, '', 1"),
                ("DELETE ON nodes", "'node', old.type, '', -1"),
                ("INSERT ON edges", "'edge', new.type, new.evidence, new.shown"),
                ("DELETE ON edges", "'edge', old.type, old.evidence, -old.shown"),
                ("UPDATE ON edges", "'edge', new.type, new.evidence, new.shown - old.shown"),
            )
        )
    ),
)

# The day on which an edge's words were said. A note may be dated ahead, as a plan is.
SAID = "min(iif(said != '', said, iif(source.since != '', source.since, recorded)), recorded)"
# What an agent has added to an accepted claim counts for nothing until it is reviewed.
COUNTS = "(edges.status != 'unreviewed' OR nodes.status != 'accepted')"


def place_key(path: str, part: str) -> str:
    return f"{path}\n{part}" if part else path
