-- Who may sign in to the web console.
CREATE TABLE console_users (
    name TEXT PRIMARY KEY,
    -- A salted scrypt hash.
    password TEXT NOT NULL
);
