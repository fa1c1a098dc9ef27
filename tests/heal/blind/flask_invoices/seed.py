import sqlite3

from werkzeug.security import generate_password_hash

db = sqlite3.connect("invoices.db")
db.executescript("""
CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT NOT NULL UNIQUE, password_hash TEXT NOT NULL);
CREATE TABLE clients (
    id INTEGER PRIMARY KEY, owner_id INTEGER NOT NULL REFERENCES users, email TEXT NOT NULL,
    locale TEXT, archived INTEGER NOT NULL
);
CREATE TABLE invoices (
    id INTEGER PRIMARY KEY, owner_id INTEGER NOT NULL REFERENCES users, client_id INTEGER NOT NULL REFERENCES clients,
    status TEXT NOT NULL, cents INTEGER NOT NULL, issued_on TEXT NOT NULL, reminders INTEGER NOT NULL
);
CREATE TABLE lines (
    id INTEGER PRIMARY KEY, invoice_id INTEGER NOT NULL REFERENCES invoices, unit TEXT NOT NULL, cents INTEGER NOT NULL
);
INSERT INTO clients VALUES
    (21, 1, 'quillon@example.org', 'de-DE', 0),
    (22, 1, 'brambek@example.org', NULL, 0),
    (23, 1, 'fenwisk@example.org', 'fr-FR', 1),
    (24, 2, 'ulvenko@example.org', 'en-GB', 0);
INSERT INTO invoices VALUES
    (101, 1, 21, 'sent', 42000, '2025-01-10', 0),
    (102, 1, 21, 'paid', 15000, '2025-02-03', 1),
    (103, 1, 22, 'sent', 8800, '2025-03-15', 2),
    (104, 1, 22, 'void', 5100, '2025-03-16', 0),
    (105, 1, 23, 'draft', 9500, '2025-04-01', 0),
    (106, 2, 24, 'sent', 30000, '2025-04-02', 0);
INSERT INTO lines VALUES
    (1, 103, 'hour', 6000), (2, 103, 'day', 2000), (3, 103, 'hour', 800),
    (4, 105, 'hour', 7000), (5, 105, 'item', 2500);
""")
hashed = generate_password_hash("ledger-Maple-47", method="pbkdf2:sha256:10")
db.executemany(
    "INSERT INTO users VALUES (?, ?, ?)", [(1, "isolvar@example.com", hashed), (2, "drumeth@example.com", hashed)]
)
db.commit()
db.close()
