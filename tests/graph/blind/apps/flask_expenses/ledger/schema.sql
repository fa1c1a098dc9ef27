CREATE TABLE account (
    id INTEGER PRIMARY KEY,
    email TEXT NOT NULL UNIQUE,
    password_hash TEXT NOT NULL,
    level INTEGER NOT NULL DEFAULT 1
);
CREATE TABLE expense (
    id INTEGER PRIMARY KEY,
    account_id INTEGER NOT NULL REFERENCES account (id),
    cents INTEGER NOT NULL CHECK (cents > 0),
    memo TEXT,
    approved INTEGER NOT NULL DEFAULT 0
);
