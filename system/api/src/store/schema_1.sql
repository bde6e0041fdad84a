-- Every table holds JSON documents, each owned by one account.
CREATE TABLE accounts (id TEXT PRIMARY KEY, account TEXT NOT NULL, document TEXT NOT NULL) STRICT;
CREATE TABLE telemetries (id TEXT PRIMARY KEY, account TEXT NOT NULL, document TEXT NOT NULL) STRICT;
CREATE TABLE functions (id TEXT PRIMARY KEY, account TEXT NOT NULL, document TEXT NOT NULL) STRICT;
CREATE TABLE deployments (id TEXT PRIMARY KEY, account TEXT NOT NULL, document TEXT NOT NULL) STRICT;
CREATE TABLE tasks (id TEXT PRIMARY KEY, account TEXT NOT NULL, document TEXT NOT NULL) STRICT;
CREATE TABLE workloads (id TEXT PRIMARY KEY, account TEXT NOT NULL, document TEXT NOT NULL) STRICT;
CREATE TABLE vault.secrets (id TEXT PRIMARY KEY, account TEXT NOT NULL, document TEXT NOT NULL) STRICT;
CREATE TABLE vault.keys (id TEXT PRIMARY KEY, account TEXT NOT NULL, document TEXT NOT NULL) STRICT;

CREATE INDEX telemetries_by_account ON telemetries (account);
CREATE INDEX functions_by_account ON functions (account);
