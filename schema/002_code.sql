-- What users' own code adds: how each kernel was compiled and launched, and the text that it was compiled from.

ALTER TABLE kernels ADD COLUMN source_name TEXT;
ALTER TABLE kernels ADD COLUMN block TEXT;
ALTER TABLE kernels ADD COLUMN shared_bytes INTEGER;
ALTER TABLE kernels ADD COLUMN local_bytes INTEGER;
ALTER TABLE kernels ADD COLUMN spill_bytes INTEGER;
CREATE INDEX runner_kernels_by_point ON kernels (point_id);

-- A file is kept once, however many nights it is run.
CREATE TABLE runner_texts (
  hash TEXT PRIMARY KEY,
  text TEXT NOT NULL
);

CREATE TABLE runner_sources (
  run_id INTEGER NOT NULL REFERENCES runs,
  path TEXT NOT NULL,
  hash TEXT NOT NULL REFERENCES runner_texts,
  PRIMARY KEY (run_id, path)
) WITHOUT ROWID;

CREATE VIEW sources AS SELECT run_id, path, hash, text FROM runner_sources JOIN runner_texts USING (hash);
