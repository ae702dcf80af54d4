-- What verdicts need: references, and acceptances of one kind of alert.

-- Public. The reference that was timed beside a point: plain copies, or an empty launch. It shows how fast the host
-- and the bus were at that moment.
CREATE TABLE runner_references (
  point_id INTEGER PRIMARY KEY REFERENCES runner_points,
  -- Says what was timed. Only references of one name can be compared.
  name TEXT NOT NULL,
  median_us REAL NOT NULL,
  -- How long the point's own transfers would take at the reference's speed.
  copying_us REAL NOT NULL
);

-- `slower`, a point's status or `expectation`. NULL accepts every kind.
ALTER TABLE acceptances ADD COLUMN kind TEXT;
