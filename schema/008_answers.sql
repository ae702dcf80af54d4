-- What `best` found: the winner of each problem, and how every other candidate ranks.

-- The number of a parameter's axis, which the parameters of a lockstep axis share. NULL in older runs.
ALTER TABLE runner_columns ADD COLUMN axis INTEGER;
-- `over` or `across` if `best` names the axis, and `replicate` if it only repeats measurements.
ALTER TABLE runner_columns ADD COLUMN role TEXT;

CREATE TABLE runner_problems (
  run_id INTEGER NOT NULL REFERENCES runs,
  problem INTEGER NOT NULL,
  given TEXT NOT NULL,
  goal TEXT NOT NULL CHECK (goal IN ('minimize', 'maximize')),
  expression TEXT NOT NULL,
  tried INTEGER NOT NULL,
  space INTEGER,
  PRIMARY KEY (run_id, problem)
) WITHOUT ROWID;

-- Public. A candidate is one setting of the axes under `over`, in one problem.
CREATE TABLE runner_candidates (
  run_id INTEGER NOT NULL REFERENCES runs,
  problem INTEGER NOT NULL,
  -- From 1, in the order in which they were measured.
  candidate INTEGER NOT NULL,
  -- 1 for the winner. NULL if it can't win.
  place INTEGER,
  params TEXT NOT NULL,
  -- The first of its points.
  point_id INTEGER NOT NULL REFERENCES runner_points,
  objective REAL,
  -- The objective before it was measured again.
  first_objective REAL,
  confirmed INTEGER NOT NULL,
  tied INTEGER NOT NULL,
  gain REAL,
  -- How far into the run it was measured.
  seconds REAL NOT NULL,
  PRIMARY KEY (run_id, problem, candidate)
) WITHOUT ROWID;

-- Public. The candidate that each point belongs to, and the point's own objective, with its interval.
CREATE TABLE runner_objectives (
  point_id INTEGER PRIMARY KEY REFERENCES runner_points,
  problem INTEGER NOT NULL,
  candidate INTEGER NOT NULL,
  objective REAL,
  low REAL,
  high REAL
);

-- Public. Each time that a leader's point was measured again, before the winner was named.
CREATE TABLE runner_finals (
  point_id INTEGER NOT NULL REFERENCES runner_points,
  turn INTEGER NOT NULL,
  -- NULL if it failed.
  median_us REAL,
  objective REAL,
  PRIMARY KEY (point_id, turn)
) WITHOUT ROWID;

CREATE VIEW runner_best AS
SELECT run_id, experiment, gpu, predicted, problem, given, w.params, goal, expression, w.objective, w.gain,
       (SELECT json_group_array(json(params)) FROM (
          SELECT params FROM runner_candidates AS t
          WHERE t.run_id = p.run_id AND t.problem = p.problem AND t.tied ORDER BY t.place)) AS tied,
       w.confirmed, tried, space, w.point_id
FROM runner_problems AS p JOIN runs USING (run_id)
LEFT JOIN (SELECT * FROM runner_candidates WHERE place = 1) AS w USING (run_id, problem);
