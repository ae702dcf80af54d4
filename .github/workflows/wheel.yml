# Publishes the wheel for each tag such as v0.2.0. PyPI must list this workflow as the project's trusted publisher.
name: wheel
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/wheel
      - name: Check that the wheel has the tag's version, and works
        run: |
          tests/install/use_wheel dist/cuda_experiment_runner-"${GITHUB_REF_NAME#v}"-*.whl
      - uses: actions/upload-artifact@v4
        with: {name: wheel, path: dist}

  source:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - name: Check that Ubuntu 22.04 builds from source
        run: scripts/quickstart

  publish:
    needs: [build, source]
    runs-on: ubuntu-22.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with: {name: wheel, path: dist}
      - uses: pypa/gh-action-pypi-publish@release/v1
