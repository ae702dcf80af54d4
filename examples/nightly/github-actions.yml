# Goes into .github/workflows. It needs a self-hosted machine with a GPU, and `runner` on its PATH.
name: Nightly GPU sweeps

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: nightly-gpu-sweeps

jobs:
  sweeps:
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 360
    env:
      # The history must be outside the workspace, which each checkout cleans.
      RUNNER_DB: /var/lib/runner/results.db
    steps:
      - uses: actions/checkout@v4
      - name: Measure and judge
        run: runner nightly experiments/*.yaml --out nightly --notify 'cat >>"$GITHUB_STEP_SUMMARY"'
      - name: Keep the report
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: nightly
          path: nightly
      - name: Drop old samples
        if: always()
        run: runner prune --older-than 90
