import sqlite3

sqlite3.connect("tips.db").executescript("""
CREATE TABLE jars (id INTEGER PRIMARY KEY, cents INTEGER);
CREATE TABLE payouts (id INTEGER PRIMARY KEY, jar_id INTEGER, cents INTEGER);
INSERT INTO jars VALUES (5, 900), (6, 1400), (7, NULL);
""")
