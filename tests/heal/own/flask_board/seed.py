import sqlite3

sqlite3.connect("board.db").executescript("""
CREATE TABLE posts (id INTEGER PRIMARY KEY, title TEXT, body TEXT);
CREATE TABLE replies (id INTEGER PRIMARY KEY, post_id INTEGER, body TEXT);
INSERT INTO posts VALUES (5, 'Bread', 'Rye or wheat'), (6, 'Draft seven', ''), (8, 'Soup', 'Add salt');
INSERT INTO replies VALUES (17, 5, 'Rye');
""")
