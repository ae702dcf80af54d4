# Goes into .github/workflows. It needs a self-hosted machine with a GPU, and `runner` and `gh` on its PATH.
# The job fails if the pull request makes a point of bench.yaml slower, or if there is no verdict.
name: GPU speed

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: gpu-speed-${{ github.event.number }}
  cancel-in-progress: true

jobs:
  ab:
    # The job compiles and runs the pull request's code on your machine, so it leaves out those from forks.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 20
    steps:
      # This checks out the merge of the pull request, whose first parent is the target branch.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      - name: Measure with and without the change
        run: runner ab bench.yaml HEAD^1 HEAD --format markdown --db "$RUNNER_TEMP/ab.db" >"$RUNNER_TEMP/verdict.md"
      - name: Post the verdict
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.number }}
        run: |
          cd "$RUNNER_TEMP"
          [ -s verdict.md ] || echo "There is no verdict on GPU speed. The job's log says why." >verdict.md
          cat verdict.md >>"$GITHUB_STEP_SUMMARY"
          gh pr comment "$NUMBER" --body-file verdict.md --edit-last || gh pr comment "$NUMBER" --body-file verdict.md
